package report

import (
	"bytes"
	_ "embed"
	"fmt"
	"html/template"
	"math"
	"strconv"
	"strings"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/debt"
)

var (
	//go:embed page.html
	pageText string
	//go:embed page.css
	styleText string
)

// A list shows its first findings, and folds the others up to a limit.
const (
	shown  = 25
	listed = 2000
)

type page struct {
	*debt.Study
	Style template.CSS
	Lists []list
	Heat  [][]cell
	Chart chart
}

type list struct {
	ID, Title, Advice string
	Total, Unlisted   int
	Points            float64
	First, Rest       []debt.Finding
}

type cell struct {
	Class, Title string
	Count, Level int
}

func render(s *debt.Study) ([]byte, error) {
	t, err := template.New("page").Funcs(template.FuncMap{
		"text": func(v any) string { return action.Printable(fmt.Sprint(v)) }, "number": number, "age": age, "join": strings.Join,
		"share": func(part float64) string { return fmt.Sprintf("%.1f", 100*part/max(s.Debt, 1)) },
	}).Parse(pageText)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = t.Execute(&out, page{s, template.CSS(styleText), []list{
		newList(s, debt.Absent, "Promised but absent", "The docs name these and the code does not have them. Correct the doc, or bring the thing back."),
		newList(s, debt.Undocumented, "Built but undocumented", "The code has these and no doc explains them. A sentence or an example counts; a list of names does not."),
	}, heat(s), newChart(s.Trend)})
	return out.Bytes(), err
}

func newList(s *debt.Study, gap debt.Gap, title, advice string) list {
	all := s.Of(gap)
	first, end := min(len(all), shown), min(len(all), listed)
	l := list{ID: string(gap), Title: title, Advice: advice, Total: len(all), Unlisted: len(all) - end, First: all[:first], Rest: all[first:end]}
	for _, f := range all {
		l.Points += f.Points
	}
	return l
}

// levels is the number of shades in the heat map.
const levels = 5

func heat(s *debt.Study) [][]cell {
	rows := make([][]cell, len(s.Matrix))
	most := map[string]int{}
	for i, row := range s.Matrix {
		for j, n := range row {
			a, b := s.Categories[i].Path, s.Categories[j].Path
			c := cell{"drift", "Findings in " + a, n, 0}
			if j > i {
				c.Class, c.Title = "reality", "Commits that changed "+a+" and "+b
			} else if j < i {
				c.Class, c.Title = "intent", "Docs that speak of "+a+" and "+b
			}
			rows[i], most[c.Class] = append(rows[i], c), max(most[c.Class], n)
		}
	}
	for _, row := range rows {
		for j, c := range row {
			row[j].Level = int(math.Ceil(levels * math.Sqrt(float64(c.Count)/float64(max(most[c.Class], 1)))))
		}
	}
	return rows
}

// The plot's edges in the chart's own units.
const left, right, top, bottom = 56, 1010, 16, 200

type chart struct {
	Line, Area string
	Dots       []dot
	Ticks      []tick
}

type dot struct {
	debt.Point
	X, Y int
}

type tick struct {
	Y     int
	Value float64
}

func newChart(trend []debt.Point) (c chart) {
	highest := 4.0
	for _, p := range trend {
		highest = max(highest, p.Debt)
	}
	unit := math.Pow(10, math.Floor(math.Log10(highest/4)))
	step := unit * math.Ceil(highest/4/unit)
	y := func(value float64) int { return bottom - int((bottom-top)*value/(4*step)) }
	for i := range 5 {
		c.Ticks = append(c.Ticks, tick{y(float64(i) * step), float64(i) * step})
	}
	for i, p := range trend {
		d := dot{p, left + (right-left)*i/max(len(trend)-1, 1), y(p.Debt)}
		c.Dots, c.Line = append(c.Dots, d), c.Line+fmt.Sprintf("%d,%d ", d.X, d.Y)
	}
	c.Area = fmt.Sprintf("%s%d,%d %d,%d", c.Line, right, bottom, left, bottom)
	return c
}

// number returns a whole number with its thousands set off.
func number(v any) string {
	text := fmt.Sprint(v)
	if f, ok := v.(float64); ok {
		text = strconv.FormatFloat(f, 'f', 0, 64)
	}
	for i := len(text) - 3; i > 0; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	return text
}

func age(days int) string {
	switch {
	case days == 0:
		return "new"
	case days == 1:
		return "1 day"
	case days < 61:
		return fmt.Sprintf("%d days", days)
	case days < 730:
		return fmt.Sprintf("%d months", days/30)
	}
	return fmt.Sprintf("%d years", days/365)
}
