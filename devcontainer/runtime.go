package devcontainer

import "slices"

// A Runtime holds the settings for a running box, merged from the file and the image's label. It is
// plain data, and survives a round trip through encoding/json.
type Runtime struct {
	ContainerUser string     `json:"container_user,omitempty"` // empty means the image's user
	RemoteUser    string     `json:"remote_user,omitempty"`    // defaults to ContainerUser
	ContainerEnv  []Variable `json:"container_env,omitempty"`
	RemoteEnv     []Variable `json:"remote_env,omitempty"`
	Probe         string     `json:"probe,omitempty"`    // flags for the user's shell: "", "-lc", "-ic" or "-lic"
	Commands      []Command  `json:"commands,omitempty"` // in running order
	WaitFor       Stage      `json:"wait_for,omitempty"`
	Volumes       []Volume   `json:"volumes,omitempty"`
	EnvFiles      []string   `json:"env_files,omitempty"` // slash paths within the project; see WithLocal
	Hostname      string     `json:"hostname,omitempty"`
	LocalNames    []string   `json:"local_names,omitempty"` // further names for the box's loopback

	localEnv []string
}

// MustEnd reports whether the commands of a stage must end before the user's starts. The others may be servers.
//
// The specification lets an editor connect before postCreateCommand. A person can see that it still
// runs, but a command such as a test would fail. So the stages that run once always come first.
func (r Runtime) MustEnd(stage Stage) bool {
	return slices.Index(stages, stage) <= max(slices.Index(stages, r.WaitFor), slices.Index(stages, PostCreate))
}

// A Volume is a folder that belongs to the box, and is mounted in it.
type Volume struct {
	// Name is a plain file name. Volumes with the same name are the same folder.
	Name string `json:"name"`
	// Target is absolute, or a clean slash path within the project.
	Target   string `json:"target"`
	ReadOnly bool   `json:"read_only,omitempty"`
	// Tmpfs means that it is in memory, and empty at each start. Its Target is then absolute.
	Tmpfs bool `json:"tmpfs,omitempty"`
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
