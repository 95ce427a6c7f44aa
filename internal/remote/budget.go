package remote

import "github.com/belay-dev/belay/internal/gate"

// Budget is the route for what models have cost.
var Budget = Route[None, BudgetReport]{get, "/v1/budget", Reader, "Show today's model budgets and the tiers"}

// A BudgetReport is today's budgets, and who serves each tier.
type BudgetReport struct {
	gate.Budgets
	Tiers []Tier `json:"tiers"`
}

// A Tier says who serves a tier.
type Tier struct {
	Name  string `json:"name"`
	Model string `json:"model"`
	URL   string `json:"url"`
	// Health is healthy, degraded or down for the local tier, and Why its cause.
	Health string `json:"health,omitempty"`
	Why    string `json:"why,omitempty"`
}
