"""Task reward: PPO on Stable-Baselines3, and the policies that it leaves."""
