package ending

import (
	"os"
	"strings"
	"testing"
)

func TestTheManualAndTheGoClientNameEveryReason(t *testing.T) {
	read := func(path string) string {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	endings := Reasons()
	if len(endings) == 0 {
		t.Fatal("found no endings")
	}
	manual, client := read("../../../docs/api.md"), read("../../../clients/go/errors.go")
	for _, found := range endings {
		if !strings.Contains(manual, "`"+found+"`") {
			t.Errorf("docs/api.md lacks %s", found)
		}
		if !strings.Contains(client, `EndReason = "`+found+`"`) {
			t.Errorf("the Go client has no error for %s", found)
		}
	}
}
