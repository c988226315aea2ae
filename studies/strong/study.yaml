# The preset against the paper's search at equal steps, and against itself with one part taken out.
# `rcc study --total-steps` would only extend these searches, so change total_steps here to size the preset anew.
name: strong
question: At equal simulator steps, how much more reward does the preset strong reach than the paper's search, and through which parts?
tasks: [UpStepper-v0, Carrier-v0, Climber-v0, Thrower-v0]
seeds: [1]
total_steps: 2e6
family: none
arms:
  paper: {selection: reward, ppo_steps: 60000}
  strong: {preset: strong}
  random-first-bodies: {preset: strong, first_bodies: random}
  no-halving: {preset: strong, stages: none, child_stages: none}
  one-population: {preset: strong, algorithm: ga}
