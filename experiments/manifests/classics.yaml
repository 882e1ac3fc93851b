# Classic short stories. The Wikipedia titles have not been checked against the live site.
format: 1
stories:
  # Cut and checked against a real file.
  - title: The Purloined Letter
    author: Edgar Allan Poe
    ebook: 2148
    summaries:
      - wikipedia: The Purloined Letter
  - title: The Thousand-and-Second Tale of Scheherazade
    author: Edgar Allan Poe
    ebook: 2148
    summaries:
      - wikipedia: The Thousand-and-Second Tale of Scheherazade
  - title: A Descent into the Maelström
    author: Edgar Allan Poe
    ebook: 2148
    summaries:
      - wikipedia: A Descent into the Maelström
  - title: The Facts in the Case of M. Valdemar
    author: Edgar Allan Poe
    ebook: 2148
    summaries:
      - wikipedia: The Facts in the Case of M. Valdemar
  - title: The Black Cat
    author: Edgar Allan Poe
    ebook: 2148
    summaries:
      - wikipedia: The Black Cat (short story)
  - title: The Imp of the Perverse
    author: Edgar Allan Poe
    ebook: 2148
    summaries:
      - wikipedia: The Imp of the Perverse
  - title: The Pit and the Pendulum
    author: Edgar Allan Poe
    ebook: 2148
    summaries:
      - wikipedia: The Pit and the Pendulum
  - title: The Premature Burial
    author: Edgar Allan Poe
    ebook: 2148
    summaries:
      - wikipedia: The Premature Burial
  - title: William Wilson
    author: Edgar Allan Poe
    ebook: 2148
    summaries:
      - wikipedia: William Wilson (short story)
  - title: The Tell-Tale Heart
    author: Edgar Allan Poe
    ebook: 2148
    summaries:
      - wikipedia: The Tell-Tale Heart
  - title: Berenice
    author: Edgar Allan Poe
    ebook: 2148
    summaries:
      - wikipedia: Berenice (short story)
  - title: Eleonora
    author: Edgar Allan Poe
    ebook: 2148
    summaries:
      - wikipedia: Eleonora (short story)
  - title: The Fall of the House of Usher
    author: Edgar Allan Poe
    ebook: 932
    summaries:
      - wikipedia: The Fall of the House of Usher
  - title: The Cask of Amontillado
    author: Edgar Allan Poe
    ebook: 1063
    summaries:
      - wikipedia: The Cask of Amontillado
  - title: The Masque of the Red Death
    author: Edgar Allan Poe
    ebook: 1064
    summaries:
      - wikipedia: The Masque of the Red Death
  - title: A Dog's Tale
    author: Mark Twain
    ebook: 3174
    summaries:
      - wikipedia: A Dog's Tale
  - title: The Gift of the Magi
    author: O. Henry
    ebook: 7256
    summaries:
      - wikipedia: The Gift of the Magi

  # Only the ebook number is checked.
  - title: The Legend of Sleepy Hollow
    author: Washington Irving
    ebook: 41
    summaries:
      - wikipedia: The Legend of Sleepy Hollow
  - title: An Occurrence at Owl Creek Bridge
    author: Ambrose Bierce
    ebook: 375
    summaries:
      - wikipedia: An Occurrence at Owl Creek Bridge
  - title: The Lady, or the Tiger?
    author: Frank R. Stockton
    ebook: 396
    summaries:
      - wikipedia: The Lady, or the Tiger?
  - title: The Great Stone Face
    author: Nathaniel Hawthorne
    ebook: 1916
    summaries:
      - wikipedia: The Great Stone Face (Hawthorne)
  - title: The Ambitious Guest
    author: Nathaniel Hawthorne
    ebook: 1916
    summaries:
      - wikipedia: The Ambitious Guest
  - title: The Great Carbuncle
    author: Nathaniel Hawthorne
    ebook: 1916
    summaries:
      - wikipedia: The Great Carbuncle
  - title: The Yellow Wallpaper
    author: Charlotte Perkins Gilman
    ebook: 1952
    summaries:
      - wikipedia: The Yellow Wallpaper
  - title: The Adventure of the Dying Detective
    author: Arthur Conan Doyle
    ebook: 2347
    summaries:
      - wikipedia: The Adventure of the Dying Detective
  - title: The Adventure of the Devil's Foot
    author: Arthur Conan Doyle
    ebook: 2349
    summaries:
      - wikipedia: The Adventure of the Devil's Foot
