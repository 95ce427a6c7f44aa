package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os/exec"

	"github.com/spf13/cobra"

	"github.com/belay-dev/belay/internal/supervise"
)

// The statuses of a run that are not the agent's own, as env and docker have them.
const (
	exitHalted   = exit(125)
	exitNoExec   = exit(126)
	exitNotFound = exit(127)
)

func (a *app) run() *cobra.Command {
	var (
		job        supervise.Job
		unconfined bool
	)
	cmd := command("run [flags] -- AGENT [ARG...]", "Run an agent so that a stop really ends it, confined to its project on Linux", 1, -1, func(args []string) error {
		if unconfined && len(job.Allow) > 0 {
			return usagef("--allow and --unconfined do not go together")
		}
		job.Args, job.Confine, job.Places, job.Say = args, !unconfined, a.places, a.remark
		out, err := job.Run(a.ctx)
		if _, ok := errors.AsType[*exec.Error](err); ok {
			if a.remark(err.Error()); errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
				return exitNotFound
			}
			return exitNoExec
		}
		if err != nil {
			return err
		}
		return a.afterRun(args[0], out)
	})
	cmd.Example = "  belay run -- claude\n  belay run --agent nightly --allow ~/reports -- python agent.py"
	cmd.ValidArgsFunction = nil
	cmd.Flags().SetInterspersed(false)
	cmd.Flags().StringVar(&job.Caller.Agent, "agent", "", "the agent's `name`; without one it is its host in the project")
	cmd.Flags().StringArrayVar(&job.Allow, "allow", nil, "also let it write to this `path` (may be repeated)")
	cmd.Flags().BoolVar(&unconfined, "unconfined", false, "supervise it, but let it write anywhere")
	return cmd
}

func (a *app) afterRun(program string, out supervise.Outcome) exit {
	for _, p := range out.Left {
		a.remark(fmt.Sprintf("cannot end %s, process %d", p.Name, p.PID))
	}
	switch {
	case out.Halt != nil && out.Started:
		a.remark(fmt.Sprintf("ended %s: %s [%s]", program, out.Halt.Loss, out.Halt.Rule))
		return exitHalted
	case out.Halt != nil:
		a.remark(fmt.Sprintf("will not start %s: %s [%s]", program, out.Halt.Loss, out.Halt.Rule))
		return exitHalted
	case out.Strays > 0:
		a.remark(fmt.Sprintf("ended %s that %s left running", processes(out.Strays), program))
	}
	return exit(out.Status)
}

func processes(n int) string {
	if n == 1 {
		return "1 process"
	}
	return fmt.Sprint(n, " processes")
}

// remark prints to standard error, as standard output is the agent's.
func (a *app) remark(text string) { fmt.Fprintln(a.errOut, line("belay: %s", text)) }

func (a *app) runStage() *cobra.Command {
	cmd := command(supervise.StageCommand, "", 2, -1, func(args []string) error {
		if err := supervise.Stage(a.ctx, args, a.remark); err != nil {
			a.remark(err.Error())
			return exitNoExec
		}
		return nil
	})
	cmd.Hidden, cmd.DisableFlagParsing = true, true
	return cmd
}
