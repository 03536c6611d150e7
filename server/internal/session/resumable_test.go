package session

import "testing"

func TestOnlyTheLatestEndingsAreRemembered(t *testing.T) {
	const sessions = 5*generationRecords + 1
	r := NewResumable()
	for number := range uint64(sessions) {
		r.remove(number, &record{owner: number})
	}
	for number := range uint64(sessions) {
		_, ended := r.find(number)
		switch age := sessions - number; {
		case age <= generationRecords && (ended == nil || ended.owner != number):
			t.Fatalf("session %d has the record %v", number, ended)
		case age > 2*generationRecords && ended != nil:
			t.Fatalf("session %d is still remembered", number)
		}
	}
}
