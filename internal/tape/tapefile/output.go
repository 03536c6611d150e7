package tapefile

import (
	"errors"
	"path/filepath"
)

// output is a recording's file. Only the writer touches it.
type output struct {
	folder *Folder
	header Header
	file   File // nil before the first block
	name   string
	size   int64
	chain  chain
	buffer []byte
}

// write adds a block, whole or not at all, and keeps some room after it.
func (o *output) write(kind byte, raw []byte, keptBytes int64) (err error) {
	f, block, next := o.folder, o.buffer, o.chain
	if o.size == 0 {
		block = next.appendStart(block, f.compressor, o.header)
	}
	block = next.appendBlock(block, f.compressor, kind, raw)
	o.buffer = reusable(block)
	size := o.size + int64(len(block))
	if o.file == nil {
		o.file, o.name, err = f.create(o.header, size+keptBytes)
		if err == nil {
			f.config.Logger.Info("recording", "world", o.header.World, "file", filepath.Join(f.config.Path, o.name))
		}
	} else if keptBytes > 0 {
		err = f.claim(o.name, size+keptBytes)
	}
	if err != nil {
		return err
	}
	_, err = o.file.WriteAt(block, o.size)
	if err != nil {
		_ = o.file.Truncate(o.size) // If part of the block stays, readers say that the file is truncated.
		return err
	}
	o.size, o.chain = size, next
	return nil
}

func (o *output) close(reason string) error {
	if o.file == nil {
		return nil
	}
	defer o.folder.release(o.name, true)
	return errors.Join(o.write(endBlock, []byte(reason), 0), o.file.Close())
}
