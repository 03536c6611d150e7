package credential

import (
	"fmt"
	"slices"
)

// ReadPassword reads a file of one line, without the blanks around it.
func ReadPassword(path string) (string, error) {
	lines, err := readLines(path, mostFileBytes)
	if err != nil {
		return "", err
	}
	if lines = slices.DeleteFunc(lines, func(line string) bool { return line == "" }); len(lines) != 1 {
		return "", fmt.Errorf("%s has %d lines; it must have the password alone", path, len(lines))
	}
	return lines[0], nil
}
