//go:build linux

package main

import (
	"encoding/json"
	"net"
	"slices"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"box/box"
	"box/box/mcp"
)

// toolFacts lists the schemas that the MCP server gives a client.
func toolFacts(t *testing.T) (facts []string) {
	emptyHome(t)
	options := mcp.Options{Box: box.Options{Dir: t.TempDir()}}
	near, far := net.Pipe()
	served := make(chan error, 1)
	go func() {
		defer far.Close()
		served <- mcp.Serve(t.Context(), far, far, options)
	}()
	client, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), &sdk.IOTransport{Reader: near, Writer: near}, nil)
	if err != nil {
		t.Fatal(err, <-served)
	}
	for tool, err := range client.Tools(t.Context(), nil) {
		must(t, err)
		text, err := json.Marshal(tool)
		must(t, err)
		var schemas struct{ InputSchema, OutputSchema jsonschema.Schema }
		must(t, json.Unmarshal(text, &schemas))
		facts = slices.Concat(facts,
			schemaFacts("mcp "+tool.Name+": input", &schemas.InputSchema, "", map[bool]string{true: required}),
			schemaFacts("mcp "+tool.Name+": output", &schemas.OutputSchema, "", map[bool]string{false: mayBeAbsent}))
	}
	must(t, client.Close())
	must(t, <-served)
	return facts
}

// schemaFacts ends a key's fact by whether the schema requires that key.
func schemaFacts(path string, s *jsonschema.Schema, ending string, endings map[bool]string) (facts []string) {
	for _, kind := range append(s.Types, s.Type) {
		if kind != "" && kind != "null" {
			facts = append(facts, path+" "+kind+ending)
		}
	}
	for key, member := range s.Properties {
		facts = append(facts, schemaFacts(path+"."+key, member, endings[slices.Contains(s.Required, key)], endings)...)
	}
	if s.Items != nil {
		facts = append(facts, schemaFacts(path+"[]", s.Items, "", endings)...)
	}
	return facts
}
