package store

import "context"

// Scan reads a world's edited chunks as of one moment, except those in skip. It calls began once later
// commits cannot change what it reads, and then visit for each record, until that fails.
type Scan func(ctx context.Context, skip map[Pos]bool, began func(), visit func(*Record) error) error

func (f *Folder) scanOf(name string) Scan   { return scanOf(f, f.codec, name) }
func (p *Postgres) scanOf(name string) Scan { return scanOf(p, p.codec, name) }

func scanOf(from porter, records codec, name string) Scan {
	return func(ctx context.Context, skip map[Pos]bool, began func(), visit func(*Record) error) error {
		return from.export(ctx, name, func(world image) error {
			began()
			for e, err := range world.entries {
				if err == nil && skip[e.at.pos()] {
					continue
				}
				var record *Record
				if err == nil {
					record, err = records.decode(e.at.pos(), e.sealed)
				}
				if err == nil {
					err = visit(record)
				}
				if err != nil {
					return err
				}
			}
			return nil
		})
	}
}
