//go:build linux

package agent

import "context"

// A row is all that box knows of one agent. The exported fields are the keys of
// a user's own. In arguments, variables and files, ${NAME} is the box's variable.
type row struct {
	// Command is the program and the arguments that it always gets.
	Command []string `json:"command"`
	// TaskArgs make it read a task from stdin, and work with no questions.
	TaskArgs []string `json:"task_args"`
	// ModelFlag comes before the model's name.
	ModelFlag string `json:"model_flag"`
	// LockedArgs turn its web tools off.
	LockedArgs []string `json:"locked_args"`
	// IsolateArgs keep the repository's hooks and settings from applying.
	IsolateArgs []string `json:"isolate_args"`
	// RepoArgs are given in their place, to make those apply.
	RepoArgs []string `json:"repo_args"`

	Env []string `json:"env"`
	// Files are written to the box's home before each run.
	Files map[string]string `json:"files"`
	// Routes are names from the user's config file.
	Routes []string `json:"routes"`
	// Bundle adds the program to the image, if the host's won't do.
	Bundle string `json:"bundle"`
	// Output is a key of parsers.
	Output string `json:"output"`

	name string
	// npm is the package that installs it.
	npm string
	// check is shell that succeeds if the program, "$@", can work in the box.
	check string
	// native finds, from the package's folder, the executable that npm's launcher would start.
	native []string
	// helpers matches the programs that must lie beside that.
	helpers string
	// answers are merged into JSON files of the home that the agent keeps for itself.
	answers map[string]string
	// adapt, if set, gets what check printed, and fits the session to that version of the program.
	adapt func(ctx context.Context, s *Session, version string) error
	// repoFile is a file in the current folder that no argument keeps from applying.
	repoFile string
	// prepare, if set, does what depends on the project, and may give more arguments.
	prepare func(context.Context, *Session) ([]string, error)
	// logins are tried in order.
	logins []login
	// otherLogin, if set, describes a login that the host has and box can't use, or returns nil.
	otherLogin func() error
}

// The variables that name a settings folder are set so that an image or a
// devcontainer file can't point them into the repository.
var builtIn = []row{{
	name: "claude", npm: "@anthropic-ai/claude-code", Bundle: "claude", Output: "claude",
	check: `command -v bash >/dev/null || { echo "the image has no bash"; exit 1; }; "$@" --version`,
	// npm 12 runs no install script, so its launcher is a stub that only prints an error.
	native: []string{"node_modules/@anthropic-ai/claude-code-linux-*/claude", "../claude-code-linux-*/claude"},

	// --settings is stronger than the repository's files.
	Command:     []string{"claude", "--dangerously-skip-permissions", "--settings", "${HOME}/.claude/box.json"},
	TaskArgs:    []string{"--print", "--output-format", "stream-json", "--verbose"},
	ModelFlag:   "--model",
	LockedArgs:  []string{"--disallowed-tools=WebSearch,WebFetch"},
	IsolateArgs: []string{"--setting-sources", "user", "--strict-mcp-config"},
	Env: []string{
		"CLAUDE_CONFIG_DIR=${HOME}/.claude", "IS_SANDBOX=1", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1",
	},
	Files: map[string]string{
		// WebFetch's preflight goes to api.anthropic.com whatever the base URL, and the box can't reach that host.
		".claude/box.json": `{"skipDangerousModePermissionPrompt": true, "skipWebFetchPreflight": true, "env": {"ANTHROPIC_BASE_URL": "${ANTHROPIC_BASE_URL}"}}`,
	},
	answers: map[string]string{
		".claude/.claude.json": `{"hasCompletedOnboarding": true, "projects": {"${PWD}": {"hasTrustDialogAccepted": true}},
			"customApiKeyResponses": {"approved": ["${ANTHROPIC_API_KEY: -20}"]}}`,
	},
	logins:  claudeLogins,
	prepare: prepareClaude,
}, {
	name: "codex", npm: "@openai/codex", Bundle: "codex", Output: "codex",
	check:   `"$@" --version`,
	native:  []string{"node_modules/@openai/codex-linux-*/vendor/*/bin/codex", "../codex-linux-*/vendor/*/bin/codex", "vendor/*-linux-*/*/codex"},
	helpers: "codex-*",

	Command:    []string{"codex", "--dangerously-bypass-approvals-and-sandbox"},
	TaskArgs:   []string{"exec", "--json", "--skip-git-repo-check"},
	ModelFlag:  "--model",
	LockedArgs: []string{"--config", `web_search="disabled"`},
	RepoArgs:   []string{"--dangerously-bypass-hook-trust"},
	Env:        []string{"CODEX_HOME=${HOME}/.codex"},
	Files:      map[string]string{".codex/config.toml": codexSettings},
	logins:     codexLogins,
	otherLogin: otherCodexLogin,
	prepare:    prepareCodex,
}, {
	name: "pi", npm: "@earendil-works/pi-coding-agent", Bundle: "pi", Output: "pi",
	check: `"$@" --version 2>&1`, // old versions print it to stderr
	adapt: adaptPi,

	Command:     []string{"pi"},
	TaskArgs:    []string{"--print", "--mode", "json"},
	ModelFlag:   "--model",
	IsolateArgs: []string{"--no-approve"},
	RepoArgs:    []string{"--approve"},
	Env:         []string{"PI_CODING_AGENT_DIR=${HOME}/.pi/agent", "PI_OFFLINE=1"},
	logins:      piLogins,
}}

const codexSettings = `check_for_update_on_startup = false
[analytics]
enabled = false
[features]
plugins = false
`

// codexRouted names a provider, since the built-in one tries a WebSocket first.
const codexRouted = `model_provider = "box"
` + codexSettings + `[model_providers.box]
name = "box"
base_url = "${OPENAI_BASE_URL}"
env_key = "OPENAI_API_KEY"
`
