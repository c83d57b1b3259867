import agent


def test_reads_the_list(cassette):
    assert "passport" in agent.run("What is on my list?")
