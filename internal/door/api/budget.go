package api

import (
	"context"

	"github.com/belay-dev/belay/internal/remote"
)

func (d *Door) budget(ctx context.Context, _ principal, _ remote.None) (out remote.BudgetReport, err error) {
	if d.Models != nil {
		out.Tiers = d.Models.Tiers(ctx)
	}
	out.Budgets, err = d.Gate.Budgets()
	return out, err
}
