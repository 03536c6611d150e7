package inspector

import (
	"slices"
	"strings"

	"github.com/frametide/frametide/kernel"
)

const mostMethods = 100

type methodList struct {
	// Methods is in the order of names. If there are more, it is any of them.
	Methods     []method `json:"methods"`
	MoreMethods bool     `json:"moreMethods"`
}

// method is a method and the owner that takes its calls.
type method struct {
	Name      string `json:"name"`
	Owner     uint64 `json:"owner"`
	OwnerName string `json:"ownerName"`
}

func methodsOf(world *kernel.World) methodList {
	list := methodList{Methods: []method{}}
	for serve := range world.Serves() {
		if len(list.Methods) == mostMethods {
			list.MoreMethods = true
			break
		}
		list.Methods = append(list.Methods, method{clip(serve.Subject), serve.Owner.ID(), clip(serve.Owner.Name())})
	}
	slices.SortFunc(list.Methods, func(a, b method) int { return strings.Compare(a.Name, b.Name) })
	return list
}

// nameCallees gives each listed call the name of the owner that it waits for, who need not be listed.
func nameCallees(listed []owner, world *kernel.World) {
	calls := map[uint64][]*task{}
	for _, o := range listed {
		for i := range o.Tasks {
			if t := &o.Tasks[i]; t.Callee != 0 {
				calls[t.Callee] = append(calls[t.Callee], t)
			}
		}
	}
	if len(calls) == 0 {
		return
	}
	for _, o := range world.Owners() {
		for _, t := range calls[o.ID()] {
			t.CalleeName = clip(o.Name())
		}
	}
}
