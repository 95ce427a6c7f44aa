package config

import (
	"maps"
	"slices"
)

// defaultPrivileges returns the sovereignty that each privilege needs.
func defaultPrivileges() map[string]float64 {
	return map[string]float64{"write": 0.2, "send": 0.3, "discard": 0.7, "skip": 0.7, "deploy": 0.8}
}

func (c *Config) checkPrivileges() error {
	known := slices.Sorted(maps.Keys(defaultPrivileges()))
	for _, name := range slices.Sorted(maps.Keys(c.Trust.Privileges)) {
		if !slices.Contains(known, name) {
			return c.Errorf("trust.privileges."+name, "unknown key; want one of %v", known)
		}
		if t := c.Trust.Privileges[name]; !(t >= 0 && t <= 1) {
			return c.Errorf("trust.privileges."+name, "%v is not between 0 and 1", t)
		}
	}
	return nil
}
