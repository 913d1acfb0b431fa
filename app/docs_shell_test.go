package app

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"sluice/rig/manual"
)

// checkScript checks each call of sluice, make and go in a script, and reports whether it has no others.
func checkScript(t *testing.T, script string) (whole bool) {
	parsed, err := syntax.NewParser(syntax.Variant(syntax.LangPOSIX)).Parse(strings.NewReader(script), "")
	if err != nil {
		t.Errorf("%v in\n%s", err, script)
		return true
	}
	whole = true
	for node := range syntax.Preorder(parsed) {
		call, ok := node.(*syntax.CallExpr)
		if !ok || len(call.Args) == 0 {
			continue
		}
		words, err := expand.Fields(&expand.Config{CmdSubst: func(io.Writer, *syntax.CmdSubst) error { return nil }}, call.Args...)
		if err != nil {
			t.Fatal(err)
		}
		switch words[0] {
		case "sluice":
			err = checkSluice(words[1:])
		case "make":
			err = checkMake(t, words[1:])
		case "go":
			err = checkGo(t, words[1:])
		default:
			whole = false
			if inner := wrapped.FindStringSubmatch(strings.Join(words, " ")); inner != nil {
				err = checkSluice(strings.Fields(inner[1]))
			}
		}
		if err != nil {
			t.Errorf("%s: %v", strings.Join(words, " "), err)
		}
	}
	return whole
}

// wrapped finds the arguments of a sluice that runs in its container, or as its user.
var wrapped = regexp.MustCompile(`^(?:docker compose|sudo -u) .* sluice (.+)`)

// checkSluice has the program read its arguments. A command may be named without the ones that it needs.
func checkSluice(args []string) error {
	cmd, rest, err := rootCommand().Find(args)
	if err != nil {
		return err
	}
	cmd.InitDefaultHelpFlag()
	cmd.InitDefaultVersionFlag()
	if err := cmd.ParseFlags(rest); err != nil || cmd.Flags().NArg() == 0 {
		return err
	}
	given := cmd.Flags().Args()
	if given[0] == "NAME" && cmd.ValidArgs != nil {
		given[0] = cmd.ValidArgs[0]
	}
	return cmd.ValidateArgs(given)
}

func checkMake(t *testing.T, args []string) error {
	for _, arg := range args {
		if name, _, ok := strings.Cut(arg, "="); ok && !strings.Contains(manual.Text(t, "Makefile"), name) {
			return fmt.Errorf("the Makefile has no variable %s", name)
		}
	}
	if out, err := exec.Command("make", append([]string{"--dry-run", "-C", manual.Path("")}, args...)...).CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	return nil
}

// checkGo looks for the packages, and for the tests and benchmarks that are picked from them.
func checkGo(t *testing.T, args []string) error {
	var source string
	for _, arg := range args {
		if strings.HasPrefix(arg, "./") {
			for _, name := range manual.Glob(t, strings.TrimSuffix(arg, "...")+"/*.go") {
				source += manual.Text(t, name)
			}
		}
	}
	for flag, prefix := range map[string]string{"-run": "Test", "-bench": "Benchmark"} {
		if at := slices.Index(args, flag); at >= 0 && args[at+1] != "^$" && args[at+1] != "NAME" {
			picked, names := regexp.MustCompile(args[at+1]), regexp.MustCompile(`\b`+prefix+`\w+`).FindAllString(source, -1)
			if !slices.ContainsFunc(names, picked.MatchString) {
				return errors.New(flag + " picks nothing")
			}
		}
	}
	return nil
}

func TestEachVariableThatIsNamedExists(t *testing.T) {
	var known []string
	inCode := regexp.MustCompile(`"(SLUICE_[A-Z_]+)[="]`)
	for _, folder := range []string{"config", "runner"} {
		if err := fs.WalkDir(os.DirFS(manual.Path("")), folder, func(name string, _ fs.DirEntry, err error) error {
			if strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go") {
				for _, found := range inCode.FindAllStringSubmatch(manual.Text(t, name), -1) {
					known = append(known, found[1])
				}
			}
			return err
		}); err != nil {
			t.Fatal(err)
		}
	}
	known = append(known, configVariable)
	files := manual.Glob(t, "Dockerfile", "compose.yml", "deploy/*.service", "deploy/chart/templates/*", "app/*.go", "app/doctor/*.go", "app/setup/*", "app/install/*.go")
	for _, file := range append(files, manual.Pages(t)...) {
		for _, name := range regexp.MustCompile(`\bSLUICE_[A-Z][A-Z_]*`).FindAllString(manual.Text(t, file), -1) {
			if !slices.ContainsFunc(known, func(k string) bool { return k == name || strings.HasSuffix(k, "_") && strings.HasPrefix(name, k) }) {
				t.Errorf("%s names %s, which Sluice neither reads nor sets", file, name)
			}
		}
	}
}

// No test runs a container or systemd. This holds their files against the program and each other.
func TestTheImageAndTheUnitFitTheProgram(t *testing.T) {
	find := func(file, pattern string) string {
		found := regexp.MustCompile("(?m)" + pattern).FindStringSubmatch(manual.Text(t, file))
		if found == nil {
			t.Fatalf("%s has no %s", file, pattern)
		}
		return found[1]
	}
	const image, unit = "Dockerfile", "deploy/sluice.service"
	checkScript(t, "sluice "+find(image, `^CMD \["(.*)"\]`))
	checkScript(t, find(image, `^RUN (.* sluice agents .*)`))
	checkScript(t, find(unit, `^ExecStart=/usr/local/bin/(.*)`))
	if built := find(image, `^FROM golang:([\d.]+)`); !strings.HasPrefix(find("go.mod", `^go (.*)`), built+".") {
		t.Errorf("the image is built with Go %s, which go.mod does not name", built)
	}

	settings, err := loadServer(t, "", strings.Fields(find(image, `^ENV ((?:.*\\\n)*.*)`))...)
	if err != nil {
		t.Fatal(err)
	}
	var compose struct {
		Services map[string]struct{ Ports, Volumes []string }
	}
	if err := yaml.Unmarshal([]byte(manual.Text(t, "compose.yml")), &compose); err != nil {
		t.Fatal(err)
	}
	service, port := compose.Services["sluice"], settings.Listen[strings.LastIndex(settings.Listen, ":"):]
	for got, ending := range map[string]string{
		strings.Join(service.Ports, " "):                port,
		find(image, `^HEALTHCHECK .*"(http:.*)"`):       port + "/healthz",
		strings.Join(service.Volumes, " "):              ":" + settings.DataDir,
		find(unit, `^Environment=(SLUICE_DATA_DIR=.*)`): "=/var/lib/" + find(unit, `^StateDirectory=(.*)`),
	} {
		if !strings.HasSuffix(got, ending) {
			t.Errorf("%q should end with %q", got, ending)
		}
	}
}
