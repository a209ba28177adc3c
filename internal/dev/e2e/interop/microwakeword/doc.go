// Package microwakeword compares the bridge's wake word features and probabilities with those of the models' makers.
package microwakeword
