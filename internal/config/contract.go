package config

import _ "embed" // for the contract

// ContractFile is the name of the trust contract in the config directory.
const ContractFile = "contract.md"

// Contract is the trust contract that a person starts from.
//
//go:embed contract.md
var Contract string
