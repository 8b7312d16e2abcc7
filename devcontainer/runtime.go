package devcontainer

// A Runtime holds the settings for a running box, merged from the file and the image's label. It is
// plain data, and survives a round trip through encoding/json.
type Runtime struct {
	ContainerUser string     `json:"container_user,omitempty"` // empty means the image's user
	RemoteUser    string     `json:"remote_user,omitempty"`    // defaults to ContainerUser
	ContainerEnv  []Variable `json:"container_env,omitempty"`
	RemoteEnv     []Variable `json:"remote_env,omitempty"`
	Probe         string     `json:"probe,omitempty"`    // flags for the user's shell: "", "-lc", "-ic" or "-lic"
	Commands      []Command  `json:"commands,omitempty"` // in running order
}

// A Variable sets or removes one environment variable.
type Variable struct {
	Name  string `json:"name"`
	Value string `json:"value,omitempty"`
	Unset bool   `json:"unset,omitempty"`
}

// A Stage is the moment in a box's life at which a Command runs.
type Stage string

// The stages, in running order. The first three run once.
const (
	OnCreate      Stage = "onCreateCommand"
	UpdateContent Stage = "updateContentCommand"
	PostCreate    Stage = "postCreateCommand"
	PostStart     Stage = "postStartCommand"
	PostAttach    Stage = "postAttachCommand"
)

// A Command is one lifecycle command. Its steps run in parallel, and all must succeed.
type Command struct {
	Stage Stage  `json:"stage"`
	From  string `json:"from"` // the file, a Feature's id, or "the image"
	Steps []Step `json:"steps"`
}

// A Step is one process.
type Step struct {
	Name string   `json:"name,omitempty"` // its key, in the object form
	Args []string `json:"args"`
}
