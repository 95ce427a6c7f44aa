package host

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/pelletier/go-toml/v2"
)

// trustedHooks guards Codex, which silently skips a hook until it is trusted.
// Running setup is the person's word on Belay's hooks and on no others, so
// setup has Codex record trust for those alone, and says that it did. What is
// trusted is always Codex's own answer: its hashes are never worked out here.
type trustedHooks struct{ hooks }

const reviewHooks = "Start Codex, type /hooks and trust Belay's hooks."

func (t trustedHooks) install(ctx context.Context, s site) (Change, error) {
	change, err := t.hooks.install(ctx, s)
	if err != nil {
		return change, err
	}
	err = t.ask(ctx, s, func(c *codexServer, listed []codexHook) error {
		var edits []codexEdit
		for _, hook := range listed {
			if hook.TrustStatus != "trusted" {
				edits = append(edits, hook.edit(".trusted_hash", hook.CurrentHash))
			}
		}
		if len(edits) == 0 {
			return nil
		}
		if err := c.write(edits...); err != nil {
			return err
		}
		change.Changed = true
		change.Note = "Codex now trusts these hooks, and no others were touched. To review them, type /hooks in Codex."
		return nil
	})
	if err != nil {
		change.Todo = fmt.Sprintf("Codex skips hooks that are not trusted, and could not be told to trust these: %v. %s", err, reviewHooks)
	}
	return change, nil
}

func (t trustedHooks) remove(ctx context.Context, s site) (Change, error) {
	data, _ := load(t.path(s))
	if _, found := t.strip(s, data); found {
		// Trust in a hook that is gone does no harm, so it never holds up removal.
		_ = t.ask(ctx, s, func(c *codexServer, listed []codexHook) error {
			var edits []codexEdit
			for _, hook := range listed {
				edits = append(edits, hook.edit("", nil))
			}
			if err := c.write(edits...); err != nil || !onlyEmptyTrust(filepath.Join(s.root, "config.toml")) {
				return err
			}
			return c.write(codexEdit{"hooks", "replace", nil})
		})
	}
	return t.hooks.remove(ctx, s)
}

// onlyEmptyTrust reports whether all that Codex's config says about hooks is
// the header of an empty table of trust.
func onlyEmptyTrust(file string) bool {
	var config struct{ Hooks map[string]map[string]any }
	data, _ := os.ReadFile(file)
	if toml.Unmarshal(data, &config) != nil {
		return false
	}
	trust, ok := config.Hooks["state"]
	return ok && len(trust) == 0 && len(config.Hooks) == 1
}

func (t trustedHooks) check(ctx context.Context, s site) []Check {
	checks := t.hooks.check(ctx, s)
	if checks == nil {
		return nil
	}
	trust := Check{OK, "Codex says that it trusts the hooks", ""}
	err := t.ask(ctx, s, func(_ *codexServer, listed []codexHook) error {
		for _, hook := range listed {
			if hook.TrustStatus != "trusted" {
				trust = Check{Failure, "Codex skips Belay's " + hook.EventName + " hook, which is untrusted", s.setupAgain()}
				break
			}
			if !hook.Enabled {
				trust = Check{Failure, "Belay's " + hook.EventName + " hook is switched off in Codex", "Switch it on under /hooks."}
				break
			}
		}
		return nil
	})
	switch {
	case errors.Is(err, errNotLoaded):
		trust = Check{Failure, err.Error(), ""}
	case err != nil:
		trust = Check{Warning, "Codex skips untrusted hooks, and could not be asked about these: " + err.Error(), reviewHooks}
	}
	return append(checks, trust)
}

// A codexHook is a hook as Codex lists it.
type codexHook struct {
	Key, EventName, Command, Source, CurrentHash, TrustStatus string
	Enabled                                                   bool
}

// A codexEdit sets a key in Codex's config, or removes it if Value is nil.
type codexEdit struct {
	KeyPath       string `json:"keyPath"`
	MergeStrategy string `json:"mergeStrategy"`
	Value         any    `json:"value"`
}

func (h codexHook) edit(field string, value any) codexEdit {
	return codexEdit{"hooks.state." + strconv.Quote(h.Key) + field, "replace", value}
}

var errNotLoaded = errors.New("it does not load Belay's hooks")

// ask starts Codex's app server, and calls use with those of its hooks that
// are Belay's lines in the person's own hooks file.
func (t trustedHooks) ask(ctx context.Context, s site, use func(*codexServer, []codexHook) error) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	c, err := startCodex(ctx, s)
	if err != nil {
		return err
	}
	defer c.close()
	var list struct {
		Data [1]struct {
			Hooks    []codexHook
			Warnings []string
		}
	}
	if err := c.call("hooks/list", map[string]any{"cwds": []string{s.root}}, &list); err != nil {
		return err
	}
	ours := slices.DeleteFunc(list.Data[0].Hooks, func(h codexHook) bool {
		return h.Source != "user" || !strings.Contains(h.Key, t.file+":") || s.hookCall(h.Command) == nil
	})
	if len(ours) == 0 {
		return fmt.Errorf("%w: %s", errNotLoaded, cmp.Or(strings.Join(list.Data[0].Warnings, "; "), "see whether features.hooks is off in Codex's config.toml"))
	}
	return use(c, ours)
}

// A codexServer is a running `codex app-server`, which speaks JSON-RPC in lines.
type codexServer struct {
	cmd     *exec.Cmd
	stdin   io.WriteCloser
	replies *json.Decoder
	lastID  int
}

func startCodex(ctx context.Context, s site) (*codexServer, error) {
	program := s.program()
	if program == "" {
		return nil, errors.New("codex is not on PATH")
	}
	cmd := exec.CommandContext(ctx, program, "app-server")
	cmd.Dir, cmd.Env, cmd.WaitDelay = s.root, append(slices.Clip(s.Env), "CODEX_HOME="+s.root), time.Second
	// The program may be a launcher, whose child would keep the pipes open.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	c := &codexServer{cmd: cmd, stdin: stdin, replies: json.NewDecoder(stdout)}
	err = c.call("initialize", map[string]any{"clientInfo": map[string]string{"name": "belay", "version": "1"}}, new(any))
	if err == nil {
		err = json.NewEncoder(stdin).Encode(map[string]string{"method": "initialized"})
	}
	if err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

func (c *codexServer) close() {
	c.stdin.Close()
	_ = c.cmd.Wait()
}

func (c *codexServer) write(edits ...codexEdit) error {
	return c.call("config/batchWrite", map[string]any{"edits": edits}, new(any))
}

func (c *codexServer) call(method string, params, result any) error {
	c.lastID++
	err := json.NewEncoder(c.stdin).Encode(map[string]any{"id": c.lastID, "method": method, "params": params})
	for err == nil {
		var reply struct {
			ID     int
			Method string
			Result json.RawMessage
			Error  *struct{ Message string }
		}
		switch err = c.replies.Decode(&reply); {
		case err != nil || reply.Method != "" || reply.ID != c.lastID:
		case reply.Error != nil:
			return fmt.Errorf("%s: %s", method, reply.Error.Message)
		default:
			return json.Unmarshal(reply.Result, result)
		}
	}
	return fmt.Errorf("codex app-server did not answer %s: %w", method, err)
}
