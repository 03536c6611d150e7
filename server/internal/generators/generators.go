// Package generators holds a server's terrain generators: Go functions, and TerrainServices elsewhere.
package generators

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"google.golang.org/grpc"

	"github.com/frametide/frametide/kernel/chunks"
)

// Set is generators by name. It never changes, and a nil Set has none.
type Set struct {
	byName      map[string]chunks.Generator
	connections []*grpc.ClientConn
}

// Open makes a set of functions, and of the services at some addresses. It connects to a service only
// when that is first called.
func Open(functions map[string]chunks.Generator, addresses map[string]string) (*Set, error) {
	s := &Set{byName: map[string]chunks.Generator{}}
	var err error
	for name, generator := range functions {
		err = errors.Join(err, s.add(name, generator))
	}
	for name, address := range addresses {
		err = errors.Join(err, s.addService(name, address))
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

const maxNameBytes = 64

func (s *Set) add(name string, generator chunks.Generator) error {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."
	switch {
	case name == "" || len(name) > maxNameBytes || strings.Trim(name, allowed) != "":
		return fmt.Errorf("a generator is named %q; a name has 1 to %d letters, digits, dots, dashes and underscores", name, maxNameBytes)
	case generator == nil:
		return fmt.Errorf("Config.Generators[%q] is nil", name)
	case s.byName[name] != nil:
		return fmt.Errorf("generator %q is in both Config.Generators and Config.TerrainServices", name)
	}
	s.byName[name] = generator
	return nil
}

func (s *Set) addService(name, address string) error {
	connection, err := dial(address)
	if err != nil {
		return fmt.Errorf("generator %q: %w", name, err)
	}
	s.connections = append(s.connections, connection)
	return s.add(name, service{name, connection}.generate)
}

// Names lists the generators in order.
func (s *Set) Names() []string {
	if s == nil {
		return nil
	}
	return slices.Sorted(maps.Keys(s.byName))
}

// Find returns the generator of a name, or nil for the empty name. Its error lists those that there are.
func (s *Set) Find(name string) (chunks.Generator, error) {
	switch {
	case name == "":
		return nil, nil
	case s == nil || len(s.byName) == 0:
		return nil, fmt.Errorf("the server has no generator named %.64q, nor any other (--generator)", name)
	case s.byName[name] == nil:
		return nil, fmt.Errorf("the server has no generator named %.64q; it has %s (--generator)", name, strings.Join(s.Names(), ", "))
	}
	return s.byName[name], nil
}

// Close ends the connections to services.
func (s *Set) Close() (err error) {
	if s == nil {
		return nil
	}
	for _, connection := range s.connections {
		err = errors.Join(err, connection.Close())
	}
	return err
}
