package host

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/tailscale/hujson"

	plugin "github.com/belay-dev/belay/integrations/openclaw"
)

func openclaw() Host {
	return Host{
		Name: "openclaw", Title: "OpenClaw", programs: []string{"openclaw"},
		folder: ".openclaw", folderVariable: "OPENCLAW_STATE_DIR", homeVariable: "OPENCLAW_HOME",
		guard: extension{},
	}
}

// extension guards OpenClaw through a plugin, which it finds in its own folder.
type extension struct{}

const (
	pluginID = "belay"
	// lineFile, in the plugin, holds the command that runs belay-hook.
	lineFile = "hook.sh"
	// byHand does what setup does to a config that it cannot edit.
	byHand = "run `openclaw plugins enable belay` and `openclaw config set plugins.entries.belay.hooks.allowConversationAccess true`."
)

func (extension) dir(s site) string { return filepath.Join(s.root, "extensions", pluginID) }

func (extension) config(s site) string {
	return cmp.Or(s.Env.Get("OPENCLAW_CONFIG_PATH"), filepath.Join(s.root, "openclaw.json"))
}

// files returns the plugin as it should be installed. A name that the person
// has added to the hook's line is kept.
func (x extension) files(s site) (map[string][]byte, error) {
	old, _ := os.ReadFile(filepath.Join(x.dir(s), lineFile))
	line, err := s.line(append([]string{"--hold", hold.String()}, agentFlag(s.hookCall(string(old)))...)...)
	files := map[string][]byte{lineFile: []byte(line)}
	entries, _ := plugin.Files.ReadDir(".") // embedded files can always be read
	for _, entry := range entries {
		files[entry.Name()], _ = plugin.Files.ReadFile(entry.Name())
	}
	return files, err
}

// errBeyond marks a config that OpenClaw may well read, but Belay cannot edit.
var errBeyond = errors.New("setup cannot edit it")

// read returns the config. It may be JSON5, or have its plugins in another file.
func (x extension) read(s site) (*document, error) {
	data, err := load(x.config(s))
	if err != nil {
		return nil, err
	}
	d, err := parse(data, true)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errBeyond, err)
	}
	for _, path := range []string{"", "/plugins", "/plugins/entries", "/plugins/entries/belay", "/plugins/entries/belay/hooks"} {
		if v := d.top.Find(path); v != nil && (v.Value.Kind() != '{' || member(v, "$include") != nil) {
			return nil, fmt.Errorf("%w: %q is not a plain object", errBeyond, cmp.Or(path, "/"))
		}
	}
	return d, nil
}

func (x extension) install(_ context.Context, s site) (Change, error) {
	change := Change{File: x.dir(s)}
	d, err := x.read(s)
	if errors.Is(err, errBeyond) {
		change.Todo = fmt.Sprintf("in %s, %v; %s", x.config(s), err, byHand)
	} else if err != nil {
		return change, err
	}
	files, err := x.files(s)
	if err != nil {
		return change, err
	}
	for name, data := range files {
		changed, err := save(filepath.Join(x.dir(s), name), data)
		if change.Changed = change.Changed || changed; err != nil {
			return change, err
		}
	}
	if d == nil {
		return change, nil
	}
	enable(d)
	changed, err := save(x.config(s), d.bytes())
	if changed {
		change.Changed, change.Note = true, "Enabled the plugin in "+x.config(s)+"."
	}
	if off := keptOut(d); off != "" {
		change.Todo = off + " in " + x.config(s)
	}
	return change, err
}

func enable(d *document) {
	setTrue(d, "plugins", "entries", pluginID, "enabled")
	setTrue(d, "plugins", "entries", pluginID, "hooks", "allowConversationAccess")
	// An empty list allows every plugin.
	allow := d.top.Find("/plugins/allow")
	if items, _ := itemsOf(allow); len(items) > 0 && indexOfPlugin(allow) < 0 {
		d.add(allow, 3, "", pluginID)
	}
}

func setTrue(d *document, path ...string) {
	v := &d.top
	for i, name := range path {
		next := member(v, name)
		if next == nil {
			next = d.add(v, i+1, name, struct{}{})
		}
		v = next
	}
	v.Value = hujson.Bool(true)
}

// indexOfPlugin finds Belay in a list of plugins, or in an object of them.
func indexOfPlugin(v *hujson.Value) int {
	items, _ := itemsOf(v)
	return slices.IndexFunc(items, func(it item) bool { return cmp.Or(it.name, text(it.value)) == pluginID })
}

// keptOut names a choice of the person's that keeps the plugin from working.
func keptOut(d *document) string {
	switch {
	case text(d.top.Find("/plugins/enabled")) == "false":
		return "plugins.enabled is false"
	case indexOfPlugin(d.top.Find("/plugins/deny")) >= 0:
		return "plugins.deny lists belay"
	case text(d.top.Find("/plugins/entries/belay/hooks/allowPromptInjection")) == "false":
		return "plugins.entries.belay.hooks.allowPromptInjection is false"
	}
	return ""
}

func disable(d *document) {
	if entries := d.top.Find("/plugins/entries"); indexOfPlugin(entries) >= 0 {
		d.drop(entries, indexOfPlugin(entries))
		dropIfEmpty(d, member(&d.top, "plugins"), "entries")
		dropIfEmpty(d, &d.top, "plugins")
	}
	// Emptying the list would allow every plugin.
	allow := d.top.Find("/plugins/allow")
	if items, _ := itemsOf(allow); len(items) > 1 && indexOfPlugin(allow) >= 0 {
		d.drop(allow, indexOfPlugin(allow))
	}
}

func dropIfEmpty(d *document, object *hujson.Value, name string) {
	items, _ := itemsOf(object)
	i := slices.IndexFunc(items, func(it item) bool { return it.name == name })
	if inner, _ := itemsOf(items[i].value); len(inner) == 0 {
		d.drop(object, i)
	}
}

func (x extension) remove(_ context.Context, s site) (Change, error) {
	change := Change{File: x.dir(s)}
	if _, err := os.Lstat(change.File); errors.Is(err, fs.ErrNotExist) {
		return change, nil
	}
	d, err := x.read(s)
	if errors.Is(err, errBeyond) {
		change.Note, err = "Take what names belay out of "+x.config(s)+".", nil
	} else if err == nil {
		disable(d)
		data := d.bytes()
		if string(bytes.TrimSpace(data)) == "{}" && !isSymlink(x.config(s)) {
			data = nil
		}
		_, err = save(x.config(s), data)
	}
	if err != nil {
		return change, err
	}
	change.Changed, err = true, os.RemoveAll(change.File)
	_ = syscall.Rmdir(filepath.Dir(change.File)) // unless it holds other plugins
	return change, err
}

func (x extension) check(ctx context.Context, s site) (checks []Check) {
	if _, err := os.Lstat(x.dir(s)); err != nil {
		return nil
	}
	files, _ := x.files(s)
	for name, want := range files {
		if have, _ := os.ReadFile(filepath.Join(x.dir(s), name)); name != lineFile && !bytes.Equal(have, want) {
			checks = []Check{{Failure, "the plugin in " + x.dir(s) + " was changed, or is another release's", s.setupAgain()}}
		}
	}
	checks = append(checks, x.checkConfig(s)...)
	line, _ := os.ReadFile(filepath.Join(x.dir(s), lineFile))
	if s.hookCall(string(line)) == nil {
		return append(checks, Check{Failure, lineFile + " in " + x.dir(s) + " does not run belay-hook", s.setupAgain()})
	}
	as := hooks{file: filepath.Join("extensions", pluginID), deciding: "before_tool_call", shell: "exec", refusal: "/decision"}
	return append(checks, as.probe(ctx, s, string(line)))
}

func (x extension) checkConfig(s site) []Check {
	d, err := x.read(s)
	if err != nil {
		return []Check{{Warning, fmt.Sprintf("cannot tell whether %s enables the plugin: %v", x.config(s), err), "If you have not, " + byHand}}
	}
	if off := keptOut(d); off != "" {
		return []Check{{Failure, off + " in " + x.config(s), "Change that setting."}}
	}
	before := d.bytes()
	if enable(d); !bytes.Equal(before, d.bytes()) {
		return []Check{{Failure, x.config(s) + " does not enable the plugin, or keeps the conversation from it", s.setupAgain()}}
	}
	return nil
}
