package api

import (
	"encoding"
	"encoding/json"
	"maps"
	"net/http"
	"path"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/remote"
)

// An operation is a route that is served, as the API's description needs it.
type operation struct {
	method, path, summary string
	access                remote.Access
	in, out               reflect.Type
}

type object = map[string]any

var accessNotes = map[remote.Access]string{
	remote.Owner:   "Only for the owner, on the unix socket.",
	remote.Reader:  "Only on the unix socket.",
	remote.Process: "Only on the unix socket.",
	remote.Anyone:  "For anyone on the unix socket, or with a token. An agent acts on itself alone.",
	remote.Public:  "Needs no token.",
}

// describe returns the OpenAPI document of the operations.
func describe(operations []operation) (json.RawMessage, error) {
	known, paths := schemas{}, map[string]object{}
	for _, op := range operations {
		if paths[op.path] == nil {
			paths[op.path] = object{}
		}
		paths[op.path][strings.ToLower(op.method)] = known.operation(op)
	}
	return json.MarshalIndent(object{
		"openapi": "3.1.0",
		"info":    object{"title": "Belay", "version": "1", "summary": "Judge and record the tool calls of AI agents."},
		"paths":   paths,
		"components": object{
			"schemas":         known,
			"securitySchemes": object{"token": object{"type": "http", "scheme": "bearer"}},
		},
	}, "", " ")
}

// schemas holds the schemas of named types, as package.Name.
type schemas map[string]object

func (s schemas) operation(op operation) object {
	content := func(t reflect.Type) object { return object{"application/json": object{"schema": s.of(t)}} }
	o := object{
		"operationId": strings.ToLower(op.method) + strings.NewReplacer("/", "_", ".", "_").Replace(strings.TrimPrefix(op.path, "/v1")),
		"summary":     op.summary, "description": accessNotes[op.access],
		"responses": object{
			"200":     object{"description": "Done", "content": content(op.out)},
			"default": object{"description": "Refused", "content": content(reflect.TypeFor[remote.Error]())},
		},
	}
	if op.access == remote.Anyone {
		o["security"] = []object{{"token": []string{}}}
	}
	if op.method != http.MethodGet {
		o["requestBody"] = object{"content": content(op.in)}
		return o
	}
	var parameters []object
	fields := s.fields(op.in)
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		parameters = append(parameters, object{"name": name, "in": "query", "schema": fields[name]})
	}
	if parameters != nil {
		o["parameters"] = parameters
	}
	return o
}

// of returns the schema of a type's JSON.
func (s schemas) of(t reflect.Type) object {
	switch value := reflect.Zero(t).Interface(); value.(type) {
	case json.RawMessage:
		return object{}
	case time.Time:
		return object{"type": "string", "format": "date-time"}
	case action.Money:
		return object{"type": "number", "description": "US dollars"}
	case action.Score:
		return object{"type": "number", "minimum": 0, "maximum": 1}
	case action.Answer:
		return object{"type": "string", "enum": []action.Answer{action.Allow, action.Pass, action.Ask, action.Deny}}
	case action.Kind:
		return object{"type": "string", "enum": action.Kinds()}
	case encoding.TextMarshaler, []byte:
		return object{"type": "string"}
	}
	switch zero := reflect.Zero(t); {
	case t.Kind() == reflect.Pointer:
		return s.of(t.Elem())
	case t.Kind() == reflect.Struct:
		return s.named(t)
	case t.Kind() == reflect.Slice || t.Kind() == reflect.Array:
		return object{"type": "array", "items": s.of(t.Elem())}
	case t.Kind() == reflect.Map:
		return object{"type": "object", "additionalProperties": s.of(t.Elem())}
	case t.Kind() == reflect.String:
		return object{"type": "string"}
	case t.Kind() == reflect.Bool:
		return object{"type": "boolean"}
	case zero.CanInt() || zero.CanUint():
		return object{"type": "integer"}
	case zero.CanFloat():
		return object{"type": "number"}
	}
	return object{}
}

func (s schemas) named(t reflect.Type) object {
	if t.Name() == "" {
		return object{"type": "object", "properties": s.fields(t)}
	}
	name := path.Base(t.PkgPath()) + "." + t.Name()
	if s[name] == nil {
		s[name] = object{"type": "object"} // first, as a type may hold itself
		s[name]["properties"] = s.fields(t)
	}
	return object{"$ref": "#/components/schemas/" + name}
}

// fields returns the schemas of a struct's members, by their names in JSON.
func (s schemas) fields(t reflect.Type) object {
	own, all := object{}, object{}
	for field := range t.Fields() {
		switch name, _, _ := strings.Cut(field.Tag.Get("json"), ","); {
		case name == "-":
		case name != "":
			own[name] = s.of(field.Type)
		case field.Anonymous && field.Type.Kind() == reflect.Pointer:
			maps.Copy(all, s.fields(field.Type.Elem()))
		case field.Anonymous:
			maps.Copy(all, s.fields(field.Type))
		case field.IsExported():
			own[field.Name] = s.of(field.Type)
		}
	}
	maps.Copy(all, own)
	return all
}
