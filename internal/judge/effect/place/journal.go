package place

// Journals returns the files in which SQLite and DuckDB may hold a part of a database.
func Journals(database string) []string {
	return []string{database + "-wal", database + "-shm", database + "-journal", database + ".wal"}
}
