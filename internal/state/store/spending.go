package store

import (
	"time"

	"github.com/belay-dev/belay/internal/action"
)

// Spending is what models cost on one UTC day.
type Spending struct {
	Spent action.Money `json:"spent"`
	// Reserved is held for requests that have not been settled. What a crash
	// leaves here counts until the day ends.
	Reserved action.Money `json:"reserved"`
}

// Used returns what is no longer there to spend.
func (s Spending) Used() action.Money { return s.Spent + s.Reserved }

func dayOf(t time.Time) int64 { return t.Unix() / (24 * 60 * 60) }

// Spending returns each agent's spending on the day of t, and its sum.
func (tx *Tx) Spending(t time.Time) (byAgent map[string]Spending, total Spending) {
	tx.lockBudget()
	byAgent = map[string]Spending{}
	for row := range tx.rows(`SELECT agent, spent, reserved FROM spending WHERE day = $1`, dayOf(t)) {
		var (
			agent string
			s     Spending
		)
		tx.ok(row.Scan(&agent, &s.Spent, &s.Reserved))
		byAgent[agent], total = s, Spending{total.Spent + s.Spent, total.Reserved + s.Reserved}
	}
	return byAgent, total
}

// AddSpending adds to an agent's spending on the day of t.
func (tx *Tx) AddSpending(t time.Time, agent string, change Spending) {
	tx.claim(agent)
	tx.exec(`INSERT INTO spending VALUES ($1, $2, $3, $4)
		ON CONFLICT (day, agent) DO UPDATE SET spent = spending.spent + $3, reserved = spending.reserved + $4`,
		dayOf(t), agent, int64(change.Spent), int64(change.Reserved))
}
