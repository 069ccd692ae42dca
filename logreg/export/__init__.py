"""Work to take home: tables, saved experiments, scripts and replays."""
