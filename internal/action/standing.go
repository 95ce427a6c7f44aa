package action

import (
	"math"
	"strconv"
	"time"
)

// A Score is an amount of trust, in exact thousandths.
type Score int

// ScoreOf returns the score nearest to a number such as 0.5.
func ScoreOf(number float64) Score { return Score(math.Round(number * 1000)) }

// Float returns the score as a number between 0 and 1.
func (s Score) Float() float64 { return float64(s) / 1000 }

func (s Score) String() string { return strconv.FormatFloat(s.Float(), 'f', 3, 64) }

// MarshalJSON writes the score as a number between 0 and 1.
func (s Score) MarshalJSON() ([]byte, error) {
	return strconv.AppendFloat(nil, s.Float(), 'f', -1, 64), nil
}

// UnmarshalJSON reads a number between 0 and 1.
func (s *Score) UnmarshalJSON(text []byte) error {
	number, err := strconv.ParseFloat(string(text), 64)
	*s = ScoreOf(number)
	return err
}

// A Standing is what an agent has earned and lost.
type Standing struct {
	Score Score `json:"score"`
	// Active is when the agent last acted, to within an hour.
	Active time.Time `json:"active"`
	// Earned is what it was rewarded on the UTC day of Rewarded.
	Earned   Score     `json:"earned,omitempty"`
	Rewarded time.Time `json:"rewarded,omitzero"`
	// Falls are its resets and its ban, oldest first.
	Falls []Fall `json:"falls,omitempty"`
	// Cleared is when a person last lifted its ban.
	Cleared time.Time `json:"cleared,omitzero"`
	Vector  Vector    `json:"vector,omitzero"`
	// Debt is what its own work has added, and nobody has fixed or forgiven.
	Debt float64 `json:"debt,omitempty"`
}

// A Vector is an agent's capabilities, each in thousandths above a new agent's.
type Vector [20]int16

// A Fall is a reset or a ban.
type Fall struct {
	At time.Time `json:"at"`
	// Token records the call that caused it, in Session.
	Token   string `json:"token"`
	Session string `json:"session,omitempty"`
	// Score is what the agent had fallen to.
	Score Score `json:"score"`
	Ban   bool  `json:"ban,omitempty"`
}
