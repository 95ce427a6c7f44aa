package skill

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/belay-dev/belay/internal/action"
)

// An Invocation is one use of a skill. It must be closed.
type Invocation struct {
	// Call is what the gate must let through first.
	Call    action.Call
	checked Checked
	args    []string
	// copy is a private directory with the verified files, if one is to be executed.
	copy string
}

// Invoke verifies the skill in dir, and makes ready to run it.
func Invoke(caller action.Caller, dir string, args []string) (*Invocation, error) {
	v := &Invocation{checked: Check(dir), args: args}
	c := &v.checked
	if c.Problem == "" {
		claw, _ := openClawIn(caller.Env) // a config that cannot be read sets no key
		c.Problem = strings.Join(claw.missing(c.Manifest), "; ")
	}
	input, _ := json.Marshal(map[string][]string{"args": args}) // strings always encode
	v.Call = action.Call{Caller: caller, Name: "skill " + c.Name, Kind: action.Bookkeeping, Input: input, Reason: "run the skill " + c.String(), Skill: &c.Skill}
	if c.Problem != "" || c.Manifest.Run == "" {
		return v, nil
	}
	if err := v.stage(); err != nil {
		return nil, errors.Join(err, v.Close())
	}
	return v, nil
}

func (v *Invocation) stage() (err error) {
	run := v.checked.Manifest.Run
	if !v.checked.Folder.files[run].executable {
		return notExecutable(run)
	}
	words := append([]string{run}, v.args...)
	for i, word := range words {
		if words[i], err = syntax.Quote(word, syntax.LangBash); err != nil {
			return err
		}
	}
	if v.copy, err = os.MkdirTemp("", "belay-skill-"); err != nil {
		return err
	}
	v.Call.Kind, v.Call.Input, v.Call.Command = action.Shell, nil, `"$`+action.SkillDir+`"/`+strings.Join(words, " ")
	env := action.Env{action.SkillDir + "=" + v.copy}
	for _, entry := range v.Call.Env {
		if !strings.HasPrefix(entry, action.SkillDir+"=") {
			env = append(env, entry)
		}
	}
	v.Call.Env = env
	return v.checked.Folder.copyTo(v.copy)
}

func notExecutable(run string) error {
	return errors.New("run names " + run + ", which is not an executable file of the skill")
}

// Command returns the process to start, or nil if the skill is only instructions.
// The copy is verified again, as an ask may have been held for long.
func (v *Invocation) Command() (*exec.Cmd, error) {
	if v.copy == "" {
		return nil, nil
	}
	if Check(v.copy).Digest != v.checked.Digest {
		return nil, errors.New("the skill's verified copy was changed before it could run")
	}
	cmd := exec.Command(filepath.Join(v.copy, v.checked.Manifest.Run), v.args...)
	cmd.Dir, cmd.Env = v.Call.Dir, v.Call.Env
	return cmd, nil
}

// Instructions returns the verified text, with the hosts' placeholders filled in.
func (v *Invocation) Instructions() string {
	dir := v.checked.Folder.Dir
	return strings.NewReplacer("{baseDir}", dir, "${CLAUDE_SKILL_DIR}", dir, "$ARGUMENTS", strings.Join(v.args, " ")).Replace(v.checked.Manifest.Body)
}

// Close removes the copy.
func (v *Invocation) Close() error { return os.RemoveAll(v.copy) }
