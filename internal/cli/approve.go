package cli

import (
	"github.com/spf13/cobra"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/gate"
	"github.com/belay-dev/belay/internal/remote"
)

func (a *app) pending() *cobra.Command {
	return command("pending", "List the calls that wait for your answer", 0, 0, func([]string) error {
		return report(a, remote.Pending, remote.None{}, func(asks []gate.Ask) {
			for _, ask := range asks {
				a.ask(ask)
			}
			if len(asks) == 0 {
				a.say("No call is waiting.")
			} else {
				a.say("Answer with `belay approve ID...` or `belay deny ID...`.")
			}
		})
	})
}

func (a *app) ask(ask gate.Ask) {
	note := ""
	if ask.Lapsed {
		note = " (its turn has ended; a yes serves the retry)"
	}
	a.say("%s  %s  %s%s", ask.ID, when(ask.Asked), ask.Agent, note)
	a.block("  | ", ask.Call)
	a.findings("  ", ask.Findings)
	if ask.Grant != "" {
		a.say("  to stop being asked: %s", ask.Grant)
	}
	a.say("")
}

func (a *app) approve() *cobra.Command {
	return a.answer(remote.Approve, "approve ID...", "Let those exact calls through, once each", "Approved",
		"If the agent is no longer waiting, have it repeat the call unchanged.")
}

func (a *app) deny() *cobra.Command {
	return a.answer(remote.Deny, "deny ID...", "Refuse calls, however the agent spells them again", "Refused", "")
}

func (a *app) answer(route remote.Route[remote.Answer, []gate.Answered], use, short, done, hint string) *cobra.Command {
	var (
		in  remote.Answer
		all bool
	)
	cmd := command(use, short, 0, -1, func(args []string) error {
		if in.IDs = args; all == (len(args) > 0) {
			return usagef("give the ids that `belay pending` lists, or --all")
		}
		if all {
			asks, err := call(a, remote.Pending, remote.None{})
			if err != nil {
				return err
			}
			for _, ask := range asks {
				in.IDs = append(in.IDs, ask.ID)
			}
		}
		return report(a, route, in, func(answers []gate.Answered) {
			for _, answer := range answers {
				a.say("%s %s: %s", done, answer.ID, action.Clip(answer.Call, 120))
				if answer.Offer != "" {
					a.say("%s", answer.Offer)
				}
			}
			if len(answers) == 0 {
				a.say("No call is waiting.")
			} else if hint != "" {
				a.say("%s", hint)
			}
		})
	})
	cmd.Flags().BoolVar(&all, "all", false, "answer every call that waits")
	cmd.Flags().StringVar(&in.Reason, "reason", "", "why, for the ledger")
	cmd.ValidArgsFunction = completeFrom(a, remote.Pending, func(ask gate.Ask) (string, string) { return ask.ID, action.Clip(ask.Call, 60) })
	return cmd
}
