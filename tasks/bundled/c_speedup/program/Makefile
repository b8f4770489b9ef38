CFLAGS = -O2 -Wall

suggest: $(wildcard *.c *.h)
	$(CC) $(CFLAGS) -o $@ $(wildcard *.c)
