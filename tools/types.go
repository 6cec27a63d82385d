package tools

import (
	"github.com/panewire/panewire/tools/internal/catalog"
	"github.com/panewire/panewire/tools/internal/dispatch"
	"github.com/panewire/panewire/tools/internal/history"
	"github.com/panewire/panewire/tools/internal/wait"
)

// These are the names that the transports and the command line need, since they cannot import the internal packages.
type (
	// Service runs tools for any number of clients.
	Service = dispatch.Service
	// Client is one MCP client's view of a Service.
	Client = dispatch.Client
	// Config configures a Service.
	Config = dispatch.Config
	// Tier says how much a tool may change.
	Tier = dispatch.Tier
	// Toolset chooses which tools are listed.
	Toolset = dispatch.Toolset
	// Info describes a tool.
	Info = dispatch.Info
	// Request is a call to a tool.
	Request = dispatch.Request
	// Result is a call's answer.
	Result = dispatch.Result
	// Outcome says how a call ended.
	Outcome = dispatch.Outcome
	// CallEvent reports a moment in a call.
	CallEvent = dispatch.CallEvent
	// PolicyFile is a person's rules on what may run.
	PolicyFile = dispatch.PolicyFile
	// Question is what a call needs of a person.
	Question = dispatch.Question
	// Answer is what they say to it.
	Answer = dispatch.Answer
	// Inbox holds the questions that wait for a person.
	Inbox = dispatch.Inbox
	// Order is what the person asks of a process that serves agents.
	Order = dispatch.Order
	// Activity is what its agents are doing.
	Activity = dispatch.Activity
	// AgentStatus describes one of them.
	AgentStatus = dispatch.AgentStatus
	// CommandStatus describes something that one has started.
	CommandStatus = dispatch.CommandStatus
	// Rules says which rules are in force.
	Rules = dispatch.Rules
	// StreamRequest is one command for [Stream].
	StreamRequest = catalog.StreamRequest
	// Listener receives what a streamed command does.
	Listener = wait.Listener
	// History is the record of commands on disk.
	History = history.Record
	// HistoryEntry is one command in it.
	HistoryEntry = history.Entry
	// HistoryQuery chooses entries.
	HistoryQuery = history.Query
	// Resources reads and watches sessions, windows and panes by URI.
	Resources = catalog.Resources
	// Resource is a resource's content.
	Resource = catalog.Resource
)

// The tiers, weakest first.
const (
	Readonly    = dispatch.Readonly
	Mutating    = dispatch.Mutating
	Destructive = dispatch.Destructive
)

// The answers. Any other counts as NoAnswer.
const (
	NoAnswer    = dispatch.NoAnswer
	Refuse      = dispatch.Refuse
	AllowOnce   = dispatch.AllowOnce
	AllowAlways = dispatch.AllowAlways
	AllowRule   = dispatch.AllowRule
	SaveRule    = dispatch.SaveRule
)

// The toolsets.
const (
	ToolsetAll   = dispatch.ToolsetAll
	ToolsetSmall = dispatch.ToolsetSmall
)

// The outcomes. A wait that times out has answered, so its outcome is OutcomeOK.
const (
	OutcomeOK          = dispatch.OutcomeOK
	OutcomeError       = dispatch.OutcomeError
	OutcomeInvalid     = dispatch.OutcomeInvalid
	OutcomeUnknownTool = dispatch.OutcomeUnknownTool
	OutcomeCancelled   = dispatch.OutcomeCancelled
)

// Every call, a refused one too, has one start and one end, with any number of waits between them.
const (
	PhaseStart   = dispatch.PhaseStart
	PhaseWaiting = dispatch.PhaseWaiting
	PhaseEnd     = dispatch.PhaseEnd
)
