package feature

import (
	"encoding/json"
	"fmt"
	"strings"

	"box/devcontainer/jsonc"
)

// carried are the properties that outlive the build. Box honours only the
// commands; the rest are kept so that it can say what it ignores. containerEnv
// is not among them, being in the image already.
var carried = []string{
	"onCreateCommand", "updateContentCommand", "postCreateCommand", "postStartCommand", "postAttachCommand",
	"init", "privileged", "capAdd", "securityOpt", "mounts", "entrypoint",
}

// Metadata returns the new devcontainer.metadata label: the base's entries,
// then one for each Feature. A base label that can't be read has none.
func (l Layers) Metadata() string {
	base, _ := jsonc.Parse("devcontainer.metadata", []byte(l.BaseMetadata))
	var entries []string
	// The label is an array, or a single entry.
	for _, entry := range append(base.Elements(), base) {
		if entry.Kind() == jsonc.Object {
			entries = append(entries, string(entry.JSON()))
		}
	}
	for _, f := range l.Features {
		id, _ := json.Marshal(f.Ref) // a string always encodes
		entry := fmt.Appendf(nil, `{"id":%s`, id)
		for _, key := range carried {
			if value := f.source.json.Get(key); value.Kind() != jsonc.Null {
				entry = fmt.Appendf(entry, `,%q:%s`, key, value.JSON())
			}
		}
		entries = append(entries, string(entry)+"}")
	}
	return "[" + strings.Join(entries, ",") + "]"
}
