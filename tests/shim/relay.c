/* A plugin that calls back, from a frame of FRAME_BYTES. */
int relay(void (*callback)(void *), void *data)
{
    volatile char frame[FRAME_BYTES];
    frame[0] = 1;
    callback(data);
    return frame[0];
}
