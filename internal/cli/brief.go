package cli

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/belay-dev/belay/internal/atomicfile"
	"github.com/belay-dev/belay/internal/config"
	"github.com/belay-dev/belay/internal/gate"
	"github.com/belay-dev/belay/internal/remote"
)

func (a *app) brief() *cobra.Command {
	return a.takesAgent(command("brief [AGENT]", "Print the latest conversation's instruction summary", 0, 1, func(args []string) error {
		dir, err := os.Getwd()
		if err != nil {
			return err
		}
		return report(a, remote.Brief, remote.Where{Agent: first(args), Dir: dir}, func(b gate.Brief) {
			a.say("Conversation %s of %s\n", b.Session, b.Agent)
			a.block("", cmp.Or(b.Text, "Nothing has been asked, ordered or done."))
		})
	}))
}

func (a *app) contract() *cobra.Command {
	type contract struct {
		Path    string `json:"path"`
		Created bool   `json:"created"`
		Text    string `json:"text"`
	}
	return command("contract", "Create or show the trust contract that each session starts with", 0, 0, func([]string) error {
		c := contract{Path: filepath.Join(a.places.Config, config.ContractFile)}
		text, err := config.ReadText(c.Path, gate.MaxContract)
		if c.Created = errors.Is(err, fs.ErrNotExist); c.Created {
			text = []byte(config.Contract)
			if err = os.MkdirAll(a.places.Config, 0o700); err == nil {
				err = atomicfile.Write(c.Path, text, 0o600)
			}
		}
		if err != nil {
			return err
		}
		c.Text = string(text)
		return show(a, c, func(c contract) {
			a.block("", c.Text)
			a.say("\nAgents are given this at the start of each session. Edit it in %s.", c.Path)
		})
	})
}
