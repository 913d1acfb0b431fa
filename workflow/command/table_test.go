package command

import (
	"flag"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "write the table into the reference page")

func TestReferencePageHoldsTheTable(t *testing.T) {
	const path = "../../docs/commands.md"
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	table := regexp.MustCompile(`(?s)(<!-- table: .*?-->\n\n).*(\n<!-- end of table -->)`).FindSubmatchIndex(page)
	if table == nil {
		t.Fatal("the page has lost the comments around its table")
	}
	want := string(page[:table[3]]) + HelpText() + string(page[table[4]:])
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if diff := cmp.Diff(want, string(page)); diff != "" {
		t.Errorf("run go test ./workflow/command -update\n%s", diff)
	}
}

func TestHelpRunsNoCommand(t *testing.T) {
	expectSilence(t, HelpText())
	if strings.Contains("\n"+HelpText(), "\n/") {
		t.Error("a line starts with a command")
	}
}

func TestEveryOptionParsesAndIsWrittenBack(t *testing.T) {
	for _, spec := range Table {
		for _, o := range spec.options() {
			values := o.Values
			switch {
			case o.Long == message.Long:
				continue
			case o.isSwitch():
				values = []string{""}
			case o.example != "":
				values = []string{o.example}
			case values == nil:
				values = []string{"7"}
			}
			for _, value := range values {
				text := strings.Join(strings.Fields("/"+string(spec.Name)+" "+o.flag()+" "+value+" text"), " ")
				if c, problem := Parse(text, OnIssue); c == nil || c.String() != text {
					t.Errorf("%q gave %v, %v", text, c, problem)
				}
			}
		}
	}
}
