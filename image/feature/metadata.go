package feature

import (
	"encoding/json"
	"fmt"
	"strings"

	"box/devcontainer/jsonc"
)

// labelProperties are the Feature properties that are copied to the image's label. Box uses only the
// commands, and keeps the rest so that it can report what it ignores. containerEnv is left out because
// it is already in the image.
var labelProperties = []string{
	"onCreateCommand", "updateContentCommand", "postCreateCommand", "postStartCommand", "postAttachCommand",
	"init", "privileged", "capAdd", "securityOpt", "mounts", "entrypoint",
}

// Metadata returns the new devcontainer.metadata label: the base image's entries, then one for each
// Feature. A base label that can't be parsed is treated as empty.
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
		for _, key := range labelProperties {
			if value := f.source.def.json.Get(key); value.Kind() != jsonc.Null {
				entry = fmt.Appendf(entry, `,%q:%s`, key, value.JSON())
			}
		}
		entries = append(entries, string(entry)+"}")
	}
	return "[" + strings.Join(entries, ",") + "]"
}
