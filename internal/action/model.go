package action

import (
	"fmt"
	"math"
	"slices"
	"strconv"
)

// A Tier is a class of model.
type Tier string

// The tiers, from the weakest to the strongest.
const (
	Local    Tier = "local"
	Standard Tier = "standard"
	Top      Tier = "top"
)

// Tiers returns the tiers, from the weakest to the strongest.
func Tiers() []Tier { return []Tier{Local, Standard, Top} }

// Above reports whether t is stronger than other.
func (t Tier) Above(other Tier) bool { return slices.Index(Tiers(), t) > slices.Index(Tiers(), other) }

// Money is an amount in exact millionths of a US dollar.
type Money int64

// Dollar is one US dollar.
const Dollar Money = 1e6

// Dollars returns the amount nearest to a number of dollars.
func Dollars(number float64) Money { return Money(math.Round(number * float64(Dollar))) }

func (m Money) dollars() float64 { return float64(m) / float64(Dollar) }

func (m Money) String() string {
	if m > 0 && m < Dollar/100 {
		return fmt.Sprintf("$%.4f", m.dollars())
	}
	return fmt.Sprintf("$%.2f", m.dollars())
}

// MarshalJSON writes the amount as a number of dollars.
func (m Money) MarshalJSON() ([]byte, error) {
	return strconv.AppendFloat(nil, m.dollars(), 'f', -1, 64), nil
}

// UnmarshalJSON reads a number of dollars.
func (m *Money) UnmarshalJSON(text []byte) error {
	number, err := strconv.ParseFloat(string(text), 64)
	*m = Dollars(number)
	return err
}

// A Usage is what one request to a model took.
type Usage struct {
	Tier Tier `json:"tier"`
	// Input counts all the tokens read, cached or not, and Output those written.
	Input  int64 `json:"input_tokens"`
	Output int64 `json:"output_tokens"`
	Cost   Money `json:"cost"`
	// Estimated reports that the provider did not give the final counts.
	Estimated bool `json:"estimated,omitempty"`
}

func (u Usage) String() string {
	text := fmt.Sprintf("%s tier, %d tokens in, %d out, %s", u.Tier, u.Input, u.Output, u.Cost)
	if u.Estimated {
		text += " (estimated)"
	}
	return text
}
