# The preset against the paper's search at equal steps, and against itself with one part taken out.
# About two core-hours. `python studies/strong/summarise.py` then writes best.csv.
# `rcc study --total-steps` would only extend these searches, so change total_steps here to size the preset anew.
name: strong
question: At equal simulator steps, how much more reward does the preset strong reach than the paper's search, and through which parts?
# The preset was tuned on none of these. The first two are worlds of our own.
tasks: [ditches.yaml, hills.yaml, Climber-v1, WingspanMazimizer-v0]
seeds: [1, 2, 3]
total_steps: 2e6
family: none
arms:
  paper: {selection: reward, ppo_steps: 60000}
  strong: {preset: strong}
  random-first-bodies: {preset: strong, first_bodies: random}
  no-halving: {preset: strong, stages: none, child_stages: none}
  one-population: {preset: strong, algorithm: ga}
  no-inheritance: {preset: strong, inherit: false}
  usual-ppo:
    preset: strong
    # The values of `tuned`. Checkpoints stay as rare as in the preset, since they cost steps and teach nothing.
    ppo:
      {n_steps: 64, batch_size: 256, n_epochs: 4, learning_rate: 1e-3, gae_lambda: 0.95, clip_obs: 10, clip_reward: 10,
       ent_coef: 0, noise_memory: 0, patience: 0}
