package store

import (
	"encoding/binary"
	"hash/fnv"
	"os"
)

// The little of bbolt's file format that the checks need.
const (
	boltMagic     = 0xed0cdaed
	leastFileSize = 4 * 4096

	// A page starts with its id, type, count and number of overflow pages.
	pageHeaderLen = 16
	branchPage    = 0x01
	leafPage      = 0x02
	freelistPage  = 0x10
	// longFreelist as a page's count means that its first element holds the real count.
	longFreelist = 0xffff

	// The elements of a branch or a leaf follow its header, and their keys follow them.
	elementLen = 16
	bucketFlag = 0x01
	// A bucket's value is its root page's id and its sequence, and then the page if the id is 0.
	bucketHeaderLen = 16
)

var native = binary.NativeEndian

type page []byte

func (p page) id() uint64       { return native.Uint64(p) }
func (p page) kind() uint16     { return native.Uint16(p[8:]) }
func (p page) count() uint64    { return uint64(native.Uint16(p[10:])) }
func (p page) overflow() uint64 { return uint64(native.Uint32(p[12:])) }

type metaPage struct {
	_                     [16]byte
	Root, _               uint64
	Freelist, Pages, TxID uint64
	Checksum              uint64
}

// A pageChecker looks for the damage that no guard can catch, because bbolt would return old
// or missing data, overwrite a page in use, or recurse until the process dies. bbolt's own
// check faults on a goroutine of its own, and objects to damage that fails only a few chunks.
type pageChecker struct {
	file     *os.File
	pageSize uint64
	used     []bool // by page
	// spare has buffers of one page that are no longer in use.
	spare []page
}

// checkPages reads every page in use, and returns the size of the file.
func checkPages(file *os.File, pageSize int) (int64, error) {
	info, err := file.Stat()
	if err != nil {
		return 0, err
	}
	c := pageChecker{file: file, pageSize: uint64(pageSize)}
	meta, err := c.latestMeta()
	if err != nil {
		return 0, err
	}
	if uint64(info.Size())/c.pageSize < meta.Pages {
		return 0, corrupt("it is cut short at %d bytes of %d", info.Size(), meta.Pages*c.pageSize)
	}
	if meta.Freelist >= meta.Pages {
		return 0, errForeign // Ours always has a freelist.
	}
	c.used = make([]bool, meta.Pages)
	return info.Size(), guard(func() error {
		if err := c.freelist(meta.Freelist); err != nil {
			return err
		}
		return c.tree(meta.Root)
	})
}

func (c *pageChecker) read(id, pages uint64) (page, error) {
	var p page
	if last := len(c.spare) - 1; pages == 1 && last >= 0 {
		p, c.spare = c.spare[last], c.spare[:last]
	} else {
		p = make(page, pages*c.pageSize)
	}
	_, err := c.file.ReadAt(p, int64(id*c.pageSize))
	return p, err
}

func (c *pageChecker) recycle(p page) { c.spare = append(c.spare, p) }

func (c *pageChecker) latestMeta() (latest metaPage, err error) {
	for id := range uint64(2) {
		p, err := c.read(id, 1)
		if err != nil {
			return latest, err
		}
		var meta metaPage
		n, err := binary.Decode(p[pageHeaderLen:], native, &meta)
		if err != nil {
			return latest, err
		}
		sum := fnv.New64a()
		sum.Write(p[pageHeaderLen:][:n-8])
		// bbolt would use the other meta page, and so might undo a commit without a word.
		if meta.Checksum != sum.Sum64() {
			return latest, corrupt("meta page %d does not match its checksum, so the last commit may be lost", id)
		}
		c.recycle(p)
		if meta.TxID >= latest.TxID {
			latest = meta
		}
	}
	return latest, nil
}

func (c *pageChecker) inRange(id uint64) bool { return id >= 2 && id < uint64(len(c.used)) }

// claim reports whether a page exists and has had no other use.
func (c *pageChecker) claim(id uint64) bool {
	if !c.inRange(id) || c.used[id] {
		return false
	}
	c.used[id] = true
	return true
}

// whole claims a page and its overflow, and returns them as one.
func (c *pageChecker) whole(p page) (page, error) {
	for i := range p.overflow() + 1 {
		if !c.claim(p.id() + i) {
			return nil, corrupt("page %d has two uses, or is past the end", p.id()+i)
		}
	}
	if p.overflow() == 0 {
		return p, nil
	}
	return c.read(p.id(), p.overflow()+1)
}

func (c *pageChecker) freelist(id uint64) error {
	broken := corrupt("its list of free pages is unreadable")
	p, err := c.read(id, 1)
	if err != nil {
		return err
	}
	if p.id() != id || p.kind() != freelistPage {
		return broken
	}
	if p, err = c.whole(p); err != nil {
		return err
	}
	count, ids := p.count(), p[pageHeaderLen:]
	if count == longFreelist {
		count, ids = native.Uint64(ids), ids[8:]
	}
	if count > uint64(len(ids)/8) {
		return broken
	}
	for i := range count {
		if !c.claim(native.Uint64(ids[8*i:])) {
			return broken
		}
	}
	return nil
}

// tree checks a page and all below it. It passes over what is plainly no page of a tree,
// since bbolt panics on that, which fails only the chunks that need it.
func (c *pageChecker) tree(id uint64) error {
	if !c.inRange(id) {
		return nil
	}
	p, err := c.read(id, 1)
	defer c.recycle(p)
	if err != nil || p.id() != id || (p.kind() != branchPage && p.kind() != leafPage) {
		return err
	}
	if p, err = c.whole(p); err != nil {
		return err
	}
	return c.elements(p)
}

func (c *pageChecker) elements(p page) error {
	// A count that is too low would hide the last entries, but the first key starts where the
	// elements end.
	var firstKey uint32
	if first := p[pageHeaderLen:]; p.kind() == branchPage {
		firstKey = native.Uint32(first)
	} else if len(first) > 0 {
		firstKey = native.Uint32(first[4:])
	}
	if uint64(firstKey) != p.count()*elementLen {
		return corrupt("page %d miscounts its entries", p.id())
	}
	for i := range p.count() {
		var err error
		if e := p[pageHeaderLen+i*elementLen:]; p.kind() == branchPage {
			err = c.tree(native.Uint64(e[8:]))
		} else if flags, key, keyLen, valueLen := leafElement(e); flags&bucketFlag != 0 {
			err = c.bucket(e[key:][keyLen:][:valueLen])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func leafElement(e []byte) (flags, keyOffset, keyLen, valueLen uint32) {
	return native.Uint32(e), native.Uint32(e[4:]), native.Uint32(e[8:]), native.Uint32(e[12:])
}

func (c *pageChecker) bucket(value []byte) error {
	if root := native.Uint64(value); root != 0 {
		return c.tree(root)
	}
	inline := page(value[bucketHeaderLen:])
	if inline.kind() != leafPage {
		return corrupt("a bucket has no page")
	}
	return c.elements(inline)
}
