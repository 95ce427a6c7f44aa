package service

import (
	"encoding/xml"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/belay-dev/belay/internal/testenv"
)

const awkward = `a b %h $HOME ${X} <&> é;`

func TestSystemdReadsTheUnitAsMeant(t *testing.T) {
	if _, err := exec.LookPath("systemd-analyze"); err != nil {
		testenv.Missing(t, "needs systemd-analyze")
	}
	home := testenv.Dir(t)
	program, state := filepath.Join(home, awkward, "belay"), `/`+awkward+`"'\n`
	testenv.Write(t, home, map[string]string{awkward + "/belay": "#!/bin/sh\n"})
	if err := os.Chmod(program, 0o755); err != nil {
		t.Fatal(err)
	}
	s, err := For("linux", program, []string{"HOME=" + home, "BELAY_HOME=" + state})
	if err != nil {
		t.Fatal(err)
	}
	testenv.Write(t, "/", map[string]string{s.File: s.Text})
	// Verifying fails if the program is not found, and dumps the unit when debugging.
	cmd := exec.Command("systemd-analyze", "--user", "--generators=no", "verify", s.File)
	cmd.Env = []string{"HOME=" + home, "XDG_RUNTIME_DIR=" + home, "SYSTEMD_LOG_LEVEL=debug"}
	dump, err := cmd.CombinedOutput()
	if err != nil || !strings.Contains(string(dump), "Environment: BELAY_HOME="+state+"\n") {
		t.Errorf("%v\n%s\n%s", err, s.Text, dump)
	}
}

func TestThePropertyListHoldsTextAsText(t *testing.T) {
	dir := `/` + awkward + `"'`
	s, err := For("darwin", dir+"/belay", []string{"HOME=/Users/me", "BELAY_HOME=" + dir})
	if err != nil {
		t.Fatal(err)
	}
	var list struct {
		Args   []string `xml:"dict>array>string"`
		Names  []string `xml:"dict>dict>key"`
		Values []string `xml:"dict>dict>string"`
	}
	if err := xml.Unmarshal([]byte(s.Text), &list); err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(list.Args, []string{dir + "/belay", "serve", "--replace"}) || list.Values[slices.Index(list.Names, "BELAY_HOME")] != dir {
		t.Errorf("read %q from\n%s", list, s.Text)
	}
}

func TestWhatCannotBeWrittenIsRefused(t *testing.T) {
	for program, variable := range map[string]string{
		"/a\nExecStartPre=/b": "", "/a": "BELAY_HOME=/b\n", "/\xff": "", `/it's/belay`: "",
	} {
		if s, err := For("linux", program, []string{"HOME=/home/me", variable}); err == nil {
			t.Errorf("%q, %q gave\n%s", program, variable, s.Text)
		}
	}
}
