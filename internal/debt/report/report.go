// Package report writes a study of debt as one artifact for each step, and as
// a page that needs nothing outside itself and runs no script.
package report

import (
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/belay-dev/belay/internal/atomicfile"
	"github.com/belay-dev/belay/internal/debt"
)

// Page is the name of the HTML report.
const Page = "7-final-report.html"

type object = map[string]any

// Write writes the artifacts into dir, which it makes if need be.
func Write(dir string, s *debt.Study) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for name, artifact := range artifacts(s) {
		data, err := json.MarshalIndent(artifact, "", "  ")
		if err != nil {
			return err
		}
		if err := atomicfile.Write(filepath.Join(dir, name), append(data, '\n'), 0o644); err != nil {
			return err
		}
	}
	page, err := render(s)
	if err != nil {
		return err
	}
	return atomicfile.Write(filepath.Join(dir, Page), page, 0o644)
}

func artifacts(s *debt.Study) map[string]any {
	var categories []object
	var ids []string
	for i, c := range s.Categories {
		ids = append(ids, c.ID)
		categories = append(categories, object{"id": c.ID, "path": c.Path, "files": c.Files, "lines": c.Lines, "topics": s.Topics[i]})
	}
	return map[string]any{
		"0-outcome-requirements.json": object{"claims": s.Claims},
		"1-indexed-keywords.json":     object{"read": s.Read, "keywords": s.Keywords},
		"2-categories-balanced.json":  object{"categories": categories},
		"3-presence-matrix.json": object{
			"categories": ids, "matrix": s.Matrix,
			"above": "reality: commits that changed both", "below": "intent: docs that speak of both", "diagonal": "findings",
		},
		"4-grades-statistics.json":   object{"debt": s.Debt, "grade": s.Grade, "categories": s.Categories},
		"5-timeline-history.json":    object{"timeline": s.Trend},
		"6-analysis-narratives.json": object{"absent": s.Of(debt.Absent), "undocumented": s.Of(debt.Undocumented)},
		"7-final-report.json": struct {
			*debt.Result
			Matrix   [][]int      `json:"matrix"`
			Timeline []debt.Point `json:"timeline"`
		}{s.Result, s.Matrix, s.Trend},
	}
}
