package inspector

import (
	"context"

	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/server/internal/world"
)

const mostVariables = 100

type variable struct {
	Name  string `json:"name"`
	Kind  string `json:"kind"`
	Value string `json:"value"`
	Saved bool   `json:"saved"`
}

type variableList struct {
	// Variables is in the order of names.
	Variables     []variable `json:"variables"`
	MoreVariables bool       `json:"moreVariables"`
}

var valueKinds = map[kernel.ValueKind]string{
	kernel.FlagValue: "flag", kernel.NumberValue: "number", kernel.TextValue: "text", kernel.DataValue: "data", kernel.JSONValue: "json",
}

// add lists a variable, or sets MoreVariables if the list is full.
func (l *variableList) add(v kernel.Variable, world *kernel.World) {
	if len(l.Variables) == mostVariables {
		l.MoreVariables = true
		return
	}
	shown := variable{Name: clip(v.Name), Kind: valueKinds[v.Value.Kind()], Saved: world.IsSaved(v.Name)}
	if kind := v.Value.Kind(); kind == kernel.TextValue || kind == kernel.JSONValue {
		shown.Value = clip(v.Value.Text())
	} else {
		shown.Value = v.Value.String()
	}
	l.Variables = append(l.Variables, shown)
}

func variablesOf(world *kernel.World, prefix string) variableList {
	list := variableList{Variables: []variable{}}
	for v := range world.Variables(prefix) {
		list.add(v, world)
		if list.MoreVariables {
			break
		}
	}
	return list
}

type variablesRequest struct {
	target
	// Text is a part of a name, in any case.
	Text string `json:"text"`
}

func (s service) variables(ctx context.Context, r variablesRequest, report func(variableList)) (variableList, error) {
	w, err := s.find(r.target)
	if err != nil {
		return variableList{}, err
	}
	searcher := &variableSearcher{pattern: patternOf(r.Text, ""), found: variableList{Variables: []variable{}}}
	err = search(ctx, w, searcher, func() { report(searcher.found) })
	if err != nil {
		return variableList{}, err
	}
	return searcher.found, nil
}

type variableSearcher struct {
	pattern pattern
	// next is the first name that has not been read.
	next  string
	found variableList
}

func (s *variableSearcher) readBatch(sight world.Sight) (done bool) {
	left := batchSize
	for v := range sight.Kernel.VariablesFrom(s.next) {
		if left == 0 || s.found.MoreVariables {
			s.next = v.Name
			return s.found.MoreVariables
		}
		left--
		if s.pattern.isIn(v.Name) {
			s.found.add(v, sight.Kernel)
		}
	}
	return true
}

func (*variableSearcher) endLook() {}
