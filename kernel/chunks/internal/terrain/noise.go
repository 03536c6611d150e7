package terrain

// Fractions are fixed-point numbers in an int64.
const (
	fractionBits = 16
	one          = 1 << fractionBits
)

func mul(a, b int64) int64 { return a * b >> fractionBits }

func lerp(a, b, t int64) int64 { return a + mul(b-a, t) }

func abs(a int64) int64 { return max(a, -a) }

// smooth is the curve 3t² - 2t³, level at both ends, of t clamped to 0..1.
func smooth(t int64) int64 {
	t = min(max(t, 0), one)
	return mul(mul(t, t), 3*one-2*t)
}

// mix is the finalizer of SplitMix64.
func mix(h uint64) uint64 {
	h = (h ^ h>>30) * 0xbf58476d1ce4e5b9
	h = (h ^ h>>27) * 0x94d049bb133111eb
	return h ^ h>>31
}

// Odd multipliers that spread each coordinate over all of a hash's input.
const (
	spreadX = 0x9e3779b97f4a7c15
	spreadY = 0xd1b54a32d192ed03
	spreadZ = 0xc2b2ae3d27d4eb4f
)

// directions holds 16 evenly spaced vectors of length 181/128, the square root
// of two, which makes noise span -1 to 1.
var directions = [16][2]int64{
	{178, 35}, {150, 101}, {101, 150}, {35, 178},
	{-35, 178}, {-101, 150}, {-150, 101}, {-178, 35},
	{-178, -35}, {-150, -101}, {-101, -150}, {-35, -178},
	{35, -178}, {101, -150}, {150, -101}, {178, -35},
}

// A noise is one octave of gradient noise over x and z. It is 0 at the origin.
type noise struct {
	seed uint64
	// The step through the noise's grid for one cube along x. Each octave has
	// its own angle, so that no grid lines up with another or with the axes.
	du, dv int64
}

// newNoise returns a noise whose features are about size cubes across, with its
// grid turned by one of the directions.
func newNoise(seed uint64, size int64, direction int) noise {
	d := directions[direction]
	return noise{seed: seed, du: d[0] * one / (181 * size), dv: d[1] * one / (181 * size)}
}

// at returns a fraction from about -1 to 1.
func (n *noise) at(x, z int64) int64 {
	u, v := x*n.du-z*n.dv, x*n.dv+z*n.du
	cell := n.seed + uint64(u>>fractionBits)*spreadX + uint64(v>>fractionBits)*spreadZ
	u, v = u&(one-1), v&(one-1)

	su := smooth(u)
	near := lerp(incline(cell, u, v), incline(cell+spreadX, u-one, v), su)
	cell += spreadZ
	far := lerp(incline(cell, u, v-one), incline(cell+spreadX, u-one, v-one), su)
	return lerp(near, far, smooth(v))
}

// incline returns the height of a grid point's tilted plane at an offset from it.
func incline(point uint64, u, v int64) int64 {
	d := &directions[mix(point)>>60]
	return (d[0]*u + d[1]*v) >> 7
}
