description: |
  Share jobs among machines so that the busiest machine finishes as early as it can.

  The program is in C. It reads the number of machines, the number of jobs and each job's length,
  as in `example.txt`, and prints a machine for each job, counting from 0. It has two seconds.
  `excess` is by how many percent the busiest machine's load exceeds the mean load, averaged over
  hidden inputs like the example.

# A folder. Agents can read all of it, but change only the files that `editable` matches.
program: program
editable: [assign.c]

# Runs among the program's files before each evaluation. Its errors go to the agent.
build: cc -O2 -o main main.c assign.c

evaluator: evaluate.py
objective: {metric: excess, goal: minimize}

# Agents and programs can read these. Everything else in this folder is hidden from them.
public: [example.txt]

# Agents hear their scores on `search`. `validation` picks the winner, and `test` only scores it.
splits: [search, validation, test]

# Under Docker, an image that has a compiler. Without Docker, this machine's own is used.
sandbox: {image: "python:3.11", fallback: true}
