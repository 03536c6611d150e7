// Apidiff prints the incompatible changes between two trees of one Go module, for each
// package that another module can import.
//
// It differs from the apidiff command in how it treats a type of an internal package that
// an alias or a signature exposes. That command compares only such a type's name. Users see
// its members and not its home, so this program compares the members, and lets the type move.
// It also accepts a new RPC, which adds a method to a generated client interface.
package main

import (
	"errors"
	"fmt"
	"go/types"
	"log"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/packages"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: apidiff OLD-FOLDER NEW-FOLDER")
	}
	before, errBefore := load(os.Args[1])
	after, errAfter := load(os.Args[2])
	if err := errors.Join(errBefore, errAfter); err != nil {
		log.Fatal(err)
	}
	for _, change := range incompatibleChanges(before, after) {
		fmt.Println(change)
	}
}

func incompatibleChanges(before, after *module) []string {
	after.undoMoves(before)
	var changes []string
	for _, path := range slices.Sorted(maps.Keys(before.public)) {
		if after.public[path] == nil {
			changes = append(changes, path+": package removed")
			continue
		}
		for _, change := range apidiff.Changes(before.flatten(path), after.flatten(path)).Changes {
			if !change.Compatible && !addsRPC(after.public[path], change.Message) {
				changes = append(changes, path+": "+change.Message)
			}
		}
	}
	return changes
}

var addedClientMethod = regexp.MustCompile(`^(\w+)Client\.\w+: added$`)

// addsRPC reports whether a change is a new method of a client interface that protoc-gen-go-grpc
// has generated, which it does beside a variable named after the service.
func addsRPC(pkg *types.Package, change string) bool {
	match := addedClientMethod.FindStringSubmatch(change)
	if match == nil {
		return false
	}
	description := pkg.Scope().Lookup(match[1] + "_ServiceDesc")
	return description != nil && description.Type().String() == "google.golang.org/grpc.ServiceDesc"
}

// A module is the type information of one tree.
type module struct {
	public map[string]*types.Package
	// hidden has the name of each type of an internal package that no public alias exports.
	hidden map[*types.TypeName]string
}

func load(folder string) (*module, error) {
	config := &packages.Config{Dir: folder, Mode: packages.NeedName | packages.NeedFiles}
	all, err := packages.Load(config, "./...")
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, pkg := range all {
		// Some npm packages ship Go files.
		if pkg.Name != "main" && len(pkg.GoFiles) > 0 && !isInternal(pkg.PkgPath) && !strings.Contains(pkg.PkgPath, "/node_modules/") {
			paths = append(paths, pkg.PkgPath)
		}
	}
	if len(paths) == 0 {
		return nil, fmt.Errorf("%s has no package to import", folder)
	}
	config.Mode = packages.NeedName | packages.NeedTypes | packages.NeedImports | packages.NeedModule
	public, err := packages.Load(config, paths...)
	if err != nil {
		return nil, err
	}
	if packages.PrintErrors(public) > 0 {
		return nil, fmt.Errorf("%s does not compile", folder)
	}
	m := &module{public: map[string]*types.Package{}, hidden: map[*types.TypeName]string{}}
	for _, pkg := range public {
		m.public[pkg.PkgPath] = pkg.Types
		m.addHidden(pkg.Types, pkg.Module.Path)
	}
	for _, pkg := range public {
		m.adoptAliased(pkg.Types)
	}
	return m, nil
}

func isInternal(path string) bool { return strings.Contains(path+"/", "/internal/") }

// addHidden adds the types of the module's internal packages that pkg imports, directly or not.
func (m *module) addHidden(pkg *types.Package, modulePath string) {
	for _, imported := range pkg.Imports() {
		if strings.HasPrefix(imported.Path(), modulePath+"/") && isInternal(imported.Path()) {
			for _, definition := range definitions(imported) {
				if definition.Pkg() == imported {
					m.hidden[definition] = definition.Name()
				}
			}
			m.addHidden(imported, modulePath)
		}
	}
}

// adoptAliased gives each hidden type that pkg exports by an alias that alias's name.
func (m *module) adoptAliased(pkg *types.Package) {
	defined := definitions(pkg)
	for _, name := range pkg.Scope().Names() {
		if m.hidden[defined[name]] != "" && pkg.Scope().Lookup(name).Exported() {
			delete(m.hidden, defined[name])
			move(defined[name], pkg, name)
		}
	}
}

// undoMoves gives each public type the package and the name that it had in an older tree.
func (m *module) undoMoves(before *module) {
	for path, pkg := range m.public {
		if before.public[path] == nil {
			continue
		}
		current := definitions(pkg)
		for name, old := range definitions(before.public[path]) {
			if old.Pkg() == before.public[path] && old.Exported() && m.isPublic(current[name]) {
				move(current[name], pkg, old.Name())
			}
		}
	}
}

func (m *module) isPublic(definition *types.TypeName) bool {
	return definition != nil && definition.Pkg() != nil && m.public[definition.Pkg().Path()] != nil
}

// flatten returns a public package as if the hidden types were its own unexported ones,
// since apidiff looks only into the types of the package that it compares.
func (m *module) flatten(path string) *types.Package {
	for definition, name := range m.hidden {
		move(definition, m.public[path], "internal."+name)
	}
	return m.public[path]
}

// definitions maps each name in pkg of a defined type, or of an alias of one, to the definition.
func definitions(pkg *types.Package) map[string]*types.TypeName {
	defined := map[string]*types.TypeName{}
	for _, name := range pkg.Scope().Names() {
		object, isType := pkg.Scope().Lookup(name).(*types.TypeName)
		if !isType {
			continue
		}
		if named, ok := types.Unalias(object.Type()).(*types.Named); ok {
			defined[name] = named.Obj()
		}
	}
	return defined
}

// move overwrites a definition in place, so that every type that refers to it follows.
func move(definition *types.TypeName, pkg *types.Package, name string) {
	*definition = *types.NewTypeName(definition.Pos(), pkg, name, definition.Type())
}
