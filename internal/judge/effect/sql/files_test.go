package sql

import (
	"strings"
	"testing"
)

func TestFiles(t *testing.T) {
	for text, want := range map[string]string{
		".backup b.db":                          "write b.db",
		".backup main 'my copy.db'":             "write my copy.db",
		".sav b.db\r\n.clone c.db\r\n":          "write b.db, write c.db",
		"\ufeff.once --bom out.csv\nselect 1;":  "write out.csv",
		".o out.csv\nselect 1;\n.output stdout": "write out.csv",
		".log run.log":                          "write run.log",
		".open --new a.db":                      "write a.db",
		"VACUUM main INTO 'it''s.db'":           "write it's.db",
		"select writefile('a.png', x) from t":   "write a.png",
		"COPY (select * from t) TO 'a.parquet'": "write a.parquet",

		"select writefile(name, x) from t":        "run",
		"select writefile('out/' || n, x) from t": "run",
		".once |tee a":            "run",
		".read up.sql":            "run",
		".sh make":                "run",
		".rest old.db":            "run",
		"EXPORT DATABASE 'dump'":  "run",
		"pragma user_version = 3": "run",

		".tables\n.schema t\n.show\n.mode csv\n.headers on\n.dump": "",
		".output\n.log stderr\n.trace off\n.bail on":               "",
		"select '.backup a.db', 'writefile(1)' -- .once b":         "",
		"pragma user_version; pragma foreign_keys = on; vacuum":    "",
		"copy t from 'in.csv'":                                     "",
	} {
		var got []string
		for _, e := range Files(text) {
			got = append(got, strings.TrimSpace(string(e.Op)+" "+e.Target))
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
