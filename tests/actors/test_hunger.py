from sensor.actors.hunger import Hunger


def test_pictures_thin_with_the_wait_and_recover_after_it():
    hunger, gaps = Hunger(), []
    for time in range(20):
        hunger.waits(time) if time < 8 else hunger.ends()
        gaps.append(hunger.picture_seconds(time))
    assert gaps == [0] * 2 + [0.45] * 4 + [0.75] * 7 + [0] * 7
