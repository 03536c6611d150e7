package kernel

// windowShare makes drivers share an owner's flow-control window, which the one that asks most
// often would otherwise keep full. A driver has the window to itself until the end of the frame in
// which it first gets room, and after that until another driver asks.
type windowShare struct {
	driver Driver
	served bool
	// until is the first frame in which another driver may take over.
	until uint64
}

// claim reports whether a driver may ask for room in this frame.
func (s *windowShare) claim(driver Driver, frame uint64) bool {
	if s.driver != driver && frame >= s.until {
		*s = windowShare{driver: driver}
	}
	return s.driver == driver
}

// record notes whether the driver that has the claim got room.
func (s *windowShare) record(room bool, frame uint64) {
	switch {
	case s.served:
	case room:
		s.served, s.until = true, frame+1
	default:
		s.until = frame + 2 // The driver keeps its claim by asking again in the next frame.
	}
}
