package terrain

import "github.com/frametide/frametide/internal/cube"

const (
	// veinRarity is the number of chunks to a vein. It is high because a vein
	// costs a buried chunk its uniformity.
	veinRarity = 8
	veinRadius = 3   // in cubes
	goldLevel  = -32 // veins are gold below this, and coal above
)

// ore scatters veins through the stone.
type ore struct{ seed uint64 }

// A vein is a ball of ore that lies wholly in one chunk.
type vein struct {
	x, y, z  int // its middle, within the chunk
	material code
}

func (o ore) veinIn(at origin) (vein, bool) {
	h := mix(o.seed + uint64(at.x)*spreadX + uint64(at.y)*spreadY + uint64(at.z)*spreadZ)
	if h%veinRarity != 0 {
		return vein{}, false
	}
	place := func(bits uint64) int { return veinRadius + int(uint16(bits))%(cube.Side-2*veinRadius) }
	v := vein{x: place(h >> 16), y: place(h >> 32), z: place(h >> 48), material: coal}
	if at.y < goldLevel {
		v.material = gold
	}
	return v, true
}

// deposit turns the stone within the vein to ore.
func (v vein) deposit(b *block) {
	for y := -veinRadius; y <= veinRadius; y++ {
		for z := -veinRadius; z <= veinRadius; z++ {
			for x := -veinRadius; x <= veinRadius; x++ {
				c := &b[cube.Index(v.x+x, v.y+y, v.z+z)]
				if *c == stone && x*x+y*y+z*z <= veinRadius*veinRadius+1 {
					*c = v.material
				}
			}
		}
	}
}
