package cli

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/belay-dev/belay/internal/debt"
	artifacts "github.com/belay-dev/belay/internal/debt/report"
)

func (a *app) debt() *cobra.Command {
	var (
		opts  debt.Options
		date  moment
		out   string
		limit float64
		all   bool
	)
	cmd := command("debt [DIR]", "Measure how far a repository's code has drifted from its docs", 0, 1, nil)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if limit < 0 || math.IsNaN(limit) {
			return usagef("--max takes a debt of 0 or more")
		}
		if opts.Date = date.Time; date.IsZero() {
			opts.Date = time.Now()
		}
		result, err := a.measureDebt(first(args), opts, out)
		if err != nil {
			return err
		}
		if err := show(a, result, func(r *debt.Result) { a.debtSummary(r, out, all) }); err != nil {
			return err
		}
		if cmd.Flags().Changed("max") && result.Debt > limit {
			return fmt.Errorf("the debt is %v, which is over the limit of %v", result.Debt, limit)
		}
		return nil
	}
	cmd.ValidArgsFunction = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
	cmd.Annotations = map[string]string{stateless: "true"}
	cmd.Flags().StringVar(&out, "out", "", "write each step's artifact and an HTML report into this `directory`")
	cmd.Flags().StringVar(&opts.Commit, "commit", "", "measure this `revision` rather than the working tree")
	cmd.Flags().Var(&date, "date", "the day up to which gaps and docs have aged (default today)")
	cmd.Flags().Float64Var(&limit, "max", 0, "fail if the debt is over this `number`")
	cmd.Flags().BoolVar(&all, "all", false, "list every finding")
	return cmd
}

func (a *app) measureDebt(dir string, opts debt.Options, out string) (*debt.Result, error) {
	opts.Home, opts.Cache = os.Getenv("HOME"), debt.UserCache()
	opts.Progress = func(int, string) {}
	if file, ok := a.errOut.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		const erase = "\r\x1b[K"
		opts.Progress = func(step int, doing string) { fmt.Fprintf(file, erase+"[%d/7] %s", step, doing) }
		defer fmt.Fprint(file, erase)
	}
	if out == "" {
		return debt.Measure(a.ctx, dir, opts)
	}
	study, err := debt.Examine(a.ctx, dir, opts)
	if err != nil {
		return nil, err
	}
	opts.Progress(7, "writing the report")
	return study.Result, artifacts.Write(out, study)
}

// debtShown is the number of findings of each gap in a summary.
const debtShown = 10

func (a *app) debtSummary(r *debt.Result, out string, all bool) {
	a.say("Debt of %s: %.0f, grade %s", r.Name, r.Debt, r.Grade)
	a.say("Checked %s in %s against %s of code and %s.",
		count(r.Read.Claims, "claim"), count(r.Read.Docs, "doc"), count(r.Read.Lines, "line"), count(r.Read.Commits, "commit"))
	for _, note := range r.Notes {
		a.say("%s", note)
	}
	a.debtFindings(r, debt.Absent, "Promised but absent", all)
	a.debtFindings(r, debt.Undocumented, "Built but undocumented", all)
	if len(r.Findings) > 0 {
		rows := [][]any{{"CATEGORY", "LINES", "FINDINGS", "DEBT"}}
		for _, c := range r.Categories {
			if c.Findings > 0 {
				rows = append(rows, []any{c.Path, c.Lines, c.Findings, int(math.Round(c.Debt))})
			}
		}
		a.say("")
		a.table(rows...)
	}
	if out == "" {
		a.say("\nFor a report with the heat map and the trend, add --out DIR.")
	} else {
		a.say("\nReport: %s", filepath.Join(out, artifacts.Page))
	}
}

func (a *app) debtFindings(r *debt.Result, gap debt.Gap, title string, all bool) {
	findings := r.Of(gap)
	if len(findings) == 0 {
		return
	}
	a.say("\n%s (%d)", title, len(findings))
	for i, f := range findings {
		if i == debtShown && !all {
			a.say("  and %d more; --all lists them", len(findings)-i)
			return
		}
		a.say("  %s: %s %s %s", f.Place, f.Kind, f.Name, f.Message)
		for _, place := range f.Also {
			if all {
				a.say("    also %s", place)
			}
		}
	}
}
