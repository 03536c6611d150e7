// Package roster lists members in the order in which they were added, and removes one in constant
// amortized time.
package roster

// Seat is a member's place in one Roster. The member keeps it, at a fixed address. The zero value
// is in no roster.
type Seat struct{ number int }

// Taken reports whether the member is in the roster.
func (s *Seat) Taken() bool { return s.number != 0 }

// Roster is an ordered set. Its zero value is empty.
type Roster[T any] struct {
	members []T
	seats   []*Seat // nil where a member was removed
	holes   int
}

// Len is how many members there are.
func (r *Roster[T]) Len() int { return len(r.members) - r.holes }

// Add appends a member, unless its seat is taken already.
func (r *Roster[T]) Add(member T, seat *Seat) {
	if !seat.Taken() {
		r.members, r.seats = append(r.members, member), append(r.seats, seat)
		seat.number = len(r.members)
	}
}

// Remove takes out the member that has this seat, if the seat is taken.
func (r *Roster[T]) Remove(seat *Seat) {
	if !seat.Taken() {
		return
	}
	var none T
	r.members[seat.number-1], r.seats[seat.number-1] = none, nil
	seat.number = 0
	r.holes++
	if r.holes > r.Len() {
		r.compact()
	}
}

// Clear takes out every member.
func (r *Roster[T]) Clear() {
	for _, seat := range r.seats {
		if seat != nil {
			seat.number = 0
		}
	}
	clear(r.members)
	clear(r.seats)
	r.members, r.seats, r.holes = r.members[:0], r.seats[:0], 0
}

// All returns the members, oldest first. The slice is valid until the next Add or Remove.
func (r *Roster[T]) All() []T {
	if r.holes > 0 {
		r.compact()
	}
	return r.members
}

func (r *Roster[T]) compact() {
	kept := 0
	for i, seat := range r.seats {
		if seat != nil {
			r.members[kept], r.seats[kept] = r.members[i], seat
			kept++
			seat.number = kept
		}
	}
	clear(r.members[kept:])
	clear(r.seats[kept:])
	r.members, r.seats, r.holes = r.members[:kept], r.seats[:kept], 0
}
