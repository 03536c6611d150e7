package tape

// Digest is a running hash of what a world has done. It finds mistakes, and is no defence against forgery.
// Recordings hold its values, so it must never change.
type Digest uint64

// Add mixes in a number.
func (d *Digest) Add(number uint64) {
	mixed := (uint64(*d) ^ number + 1) * 0x9e3779b97f4a7c15
	*d = Digest(mixed ^ mixed>>29)
}

// AddText mixes in a string.
func (d *Digest) AddText(s string) {
	last := uint64(len(s))
	for ; len(s) >= 8; s = s[8:] {
		d.Add(uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
			uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56)
	}
	for i := range len(s) {
		last = last<<8 | uint64(s[i])
	}
	d.Add(last)
}
